package integration_test

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/orrery/orrery/client"
)

// asProgram is the variable that makes the test binary run the yard through orrery.Main.
const asProgram = "YARD_AS_PROGRAM"

// spawn starts the yard as a process, and joins it.
func spawn(t *testing.T) (*exec.Cmd, *journal, *client.Client) {
	t.Helper()
	return spawnIn(t, t.TempDir(), client.Options{})
}

// spawnIn is spawn with the folder that the process works in, and the client's options.
func spawnIn(t *testing.T, folder string, options client.Options) (*exec.Cmd, *journal, *client.Client) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	process, stderr := exec.CommandContext(t.Context(), self, "--addr", "127.0.0.1:0"), newJournal()
	process.Dir, process.Stderr = folder, stderr
	process.Env = append(os.Environ(), asProgram+"=1", "GORACE=atexit_sleep_ms=0")
	must(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() })
	options.Patience = -1
	c, err := client.Connect(t.Context(), newYard().game(), urlIn(t, stderr), options)
	must(t, err)
	t.Cleanup(c.Close)
	return process, stderr, c
}

// urlIn waits for a process to say where it serves.
func urlIn(t *testing.T, stderr *journal) string {
	t.Helper()
	_, url, _ := strings.Cut(stderr.await(t, "serving"), "url=")
	return strings.Fields(url)[0]
}

func TestSignalTellsClientsWhyAndExitsWithZero(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send a process these signals")
	}
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			process, stderr, c := spawn(t)
			must(t, process.Process.Signal(signal))
			wantError(t, ending(t, c), shutDown)
			must(t, process.Wait())
			wantText(t, stderr.String(), "shutting down", "msg=stopped")
		})
	}
}

func TestLogPrintsAStackAsLinesButNeverAPlayersText(t *testing.T) {
	_, stderr, c := spawn(t)
	wantError(t, c.Command(t.Context(), Order{Verb: "panic", Text: "one\nforged\x1b[2J"}), neutralRefusal)
	stderr.await(t, "game code panicked", `panic="one\nforged\x1b[2J`)
	if line := stderr.await(t, "(*yard).obey"); !strings.HasPrefix(line, "\t") {
		t.Errorf("the stack is not on indented lines of its own: %s", line)
	}
	wantEqual(t, "lines with the player's text", stderr.count("forged"), 1)
}

func TestServeExitsWithOneAndNamesTheWorldThatItCouldNotSave(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send a process this signal")
	}
	process, stderr, c := spawn(t)
	_ = c.Command(ended(t), Order{Verb: "stick"})
	stderr.await(t, "stuck 0")
	must(t, process.Process.Signal(syscall.SIGTERM))
	_ = process.Wait()
	wantEqual(t, "the exit status", process.ProcessState.ExitCode(), 1)
	wantText(t, stderr.String(), "could not be saved", "yard/0")
}
