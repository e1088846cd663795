package integration_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

// runTool runs a command of the yard as a process of its own.
func runTool(t *testing.T, stdin []byte, args ...string) (stdout []byte, stderr string, status int) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	var said bytes.Buffer
	tool := exec.CommandContext(t.Context(), self, args...)
	tool.Stdin, tool.Stderr = bytes.NewReader(stdin), &said
	tool.Env = append(os.Environ(), asProgram+"=1", "GORACE=atexit_sleep_ms=0")
	stdout, err = tool.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(t, err)
	}
	return stdout, said.String(), tool.ProcessState.ExitCode()
}

// servingASavedTally returns the folder of a running server, and the token of a player whose tally of 5 is in it.
func servingASavedTally(t *testing.T) (data, token string) {
	s := newStage(t, loopback(t), nil)
	s.options.Data = t.TempDir()
	s.rules.Worlds[0].Handlers = []sim.Handler{sim.OnCreate(func(w *sim.World, e sim.Entity) { w.Add(e, Guest{Tally: 5}) })}
	ann := s.join("ann", "")
	// A second login gets in only once the first has been saved.
	again, err := client.Connect(t.Context(), s.rules, s.url, client.Options{Token: ann.Token()})
	must(t, err)
	t.Cleanup(again.Close)
	return s.options.Data, ann.Token()
}

func wantServedTally(t *testing.T, data, token string) {
	t.Helper()
	s := newStage(t, loopback(t), nil)
	s.options.Data = data
	s.rules.Worlds[0].Handlers = nil // so that a tally can come only from the save
	s.start()
	ann, err := client.Connect(t.Context(), s.rules, s.url, client.Options{Token: token})
	must(t, err)
	defer ann.Close()
	wantEqual(t, "tally", tally(ann.View()), 5)
}

func TestBackupOfARunningServerRestoresAsItSays(t *testing.T) {
	data, token := servingASavedTally(t)
	backup, restored := filepath.Join(t.TempDir(), "monday"), t.TempDir()
	_, said, status := runTool(t, nil, "backup", backup, "--data", data)
	wantEqual(t, "status", status, 0)
	wantText(t, said, "To restore", "orrery.db")

	must(t, os.Rename(backup, filepath.Join(restored, "orrery.db")))
	wantServedTally(t, restored, token)
}

func TestExportOfARunningServerImportsAnywhereButThere(t *testing.T) {
	data, token := servingASavedTally(t)
	lines, _, status := runTool(t, nil, "export", "--data", data)
	wantEqual(t, "export's status", status, 0)
	for line := range bytes.Lines(lines) {
		wantEqual(t, "JSON in "+string(line), json.Valid(line), true)
	}

	_, said, status := runTool(t, lines, "import", "--overwrite", "--data", data)
	wantEqual(t, "status in the server's folder", status, 1)
	wantText(t, said, "in use by another server")

	moved := filepath.Join(t.TempDir(), "moved")
	_, _, status = runTool(t, lines, "import", "--data", moved)
	wantEqual(t, "status in a new folder", status, 0)
	wantServedTally(t, moved, token)
}
