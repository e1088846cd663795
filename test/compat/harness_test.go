// Package compat_test holds the engine to what docs/reference/compatibility.md promises: the listed API stays, and what earlier
// versions stored, sent and were written against still works.
package compat_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/storage/store/pgtest"
)

const (
	module = "github.com/orrery/orrery"
	root   = "../.."
	// patience only ever turns a hang into a failure.
	patience = 2 * time.Minute
)

var programFolder string

func TestMain(m *testing.M) {
	var err error
	programFolder, err = os.MkdirTemp("", "orrery-compat")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(programFolder)
	m.Run()
}

var buildPrograms = sync.OnceValue(func() error {
	output, err := exec.CommandContext(context.Background(), "go", "build", "-o", programFolder, "./testdata/harbour", module+"/cmd/orrery").CombinedOutput()
	if err != nil {
		return fmt.Errorf("the frozen game or the tool no longer builds: %w\n%s", err, output)
	}
	return nil
})

// program returns the path of "harbour" or "orrery", as this engine builds it.
func program(t *testing.T, name string) string {
	t.Helper()
	must(t, buildPrograms())
	return filepath.Join(programFolder, name)
}

// try runs a program to its end.
func try(t *testing.T, name string, args ...string) (stdout, stderr string, err error) {
	var out, said bytes.Buffer
	ctx, cancel := context.WithTimeout(t.Context(), 5*patience)
	defer cancel()
	command := exec.CommandContext(ctx, name, args...)
	command.Stdout, command.Stderr = &out, &said
	err = command.Run()
	return out.String(), said.String(), err
}

// run returns what a program printed, and fails the test unless it succeeded.
func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	stdout, stderr, err := try(t, name, args...)
	if err != nil {
		t.Fatalf("%s %s: %v\n%s%s", filepath.Base(name), strings.Join(args, " "), err, stdout, stderr)
	}
	return stdout
}

// need finds a program, or skips the test loudly.
func need(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		pgtest.Missing(t, name)
	}
	return path
}

func tsc(t *testing.T, args ...string) {
	t.Helper()
	need(t, "node")
	run(t, need(t, root+"/node_modules/.bin/tsc"), args...)
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
