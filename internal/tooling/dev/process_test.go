//go:build unix

package dev

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGameInheritsNothingThatWouldMakeItServeTLS(t *testing.T) {
	withheld := []string{
		"ORRERY_DOMAIN", "ORRERY_ACME_DIRECTORY", "ORRERY_ACME_EMAIL", "ORRERY_TLS_CERT", "ORRERY_TLS_KEY",
	}
	for _, name := range withheld {
		t.Setenv(name, "from the shell")
	}
	t.Setenv("ORRERY_DATA", "kept")

	// This game fails at once, and its error is its environment.
	folder := t.TempDir()
	game := &build{program: filepath.Join(folder, "game")}
	must(t, os.WriteFile(game.program, []byte("#!/bin/sh\nenv | grep ^ORRERY_ >&2\nexit 1\n"), 0o700))
	l := &loop{Config: Config{Folder: folder, Stderr: io.Discard}, tempDir: folder}
	_, served := l.start(t.Context(), game)
	checked := l.runCommand(t.Context(), game, l.serveArgs("--check")...)
	for command, err := range map[string]error{"serve": served, "serve --check": checked} {
		if err == nil || !strings.Contains(err.Error(), "ORRERY_DATA=kept") {
			t.Fatalf("%s did not get the other variables: %v", command, err)
		}
		for _, name := range withheld {
			if strings.Contains(err.Error(), name) {
				t.Errorf("%s got %s", command, name)
			}
		}
	}
}
