// Package deploy_test checks the files with which a game is deployed. nginx.conf is tested beside the server.
package deploy_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestSystemdHasNothingToSayOfTheUnit(t *testing.T) {
	analyze, err := exec.LookPath("systemd-analyze")
	if err != nil && (os.Getenv("CI") != "true" || runtime.GOOS != "linux") {
		t.Skip("*** SKIPPED: ", err)
	} else if err != nil {
		t.Fatal(err)
	}
	unit := filepath.Join(t.TempDir(), "game.service")
	text := strings.ReplaceAll(read(t, "game.service"), "/usr/local/bin/game", analyze) // it wants a program that exists
	if err := os.WriteFile(unit, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	// A misspelt key is only a warning, and the machine's own units may have theirs.
	said, err := exec.CommandContext(t.Context(), analyze, "verify", unit).CombinedOutput()
	if err != nil || bytes.Contains(said, []byte("game.service")) {
		t.Errorf("%v\n%s", err, said)
	}
}

// Go exits with 2 after a crash, and a game with 0 after SIGHUP.
func TestUnitIsRestartedWhateverItsExitStatusAndHoweverOften(t *testing.T) {
	unit := read(t, "game.service")
	if strings.Contains(unit, "RestartPrevent") || !strings.Contains(unit, "\nRestart=always\n") || !strings.Contains(unit, "\nStartLimitIntervalSec=0\n") {
		t.Errorf("systemd could leave the game stopped:\n%s", unit)
	}
}

func TestNginxWaitsLongerThanADrainMayTake(t *testing.T) {
	_, setting, _ := strings.Cut(read(t, "nginx.conf"), "proxy_read_timeout ")
	setting, _, _ = strings.Cut(setting, ";")
	if wait, err := time.ParseDuration(setting); err != nil || wait <= 5*time.Minute {
		t.Errorf("it waits %v: %v", wait, err)
	}
}
