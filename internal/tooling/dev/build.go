package dev

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

// build is a compiled game.
type build struct {
	program     string
	sources     sources
	hash        contentHash
	pageVersion string // If this differs between two builds, browsers must reload the page.
}

// Go returns a command that runs the go tool in a folder.
func Go(ctx context.Context, folder string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = folder
	cmd.WaitDelay = time.Second
	return cmd
}

// Failure turns a program's failure into an error: its output if there was any, and otherwise err.
func Failure(err error, output string) error {
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("the go command is not on PATH; install Go 1.26 or later from https://go.dev/dl")
	}
	output = strings.TrimSpace(output)
	if output != "" {
		return errors.New(output)
	}
	return err
}

// build compiles the game. It returns nil if the running build came from the same sources.
func (l *loop) build(ctx context.Context) (*build, error) {
	found, err := findSources(ctx, l.Folder, l.Watch)
	if err != nil {
		return nil, err
	}
	if err := l.watcher.follow(found); err != nil {
		l.logf("some changes will go unnoticed: %v", err)
	}
	l.builds++
	name := fmt.Sprint(filepath.Base(l.Folder), "-", l.builds)
	b := &build{program: filepath.Join(l.tempDir, name), sources: found, hash: found.hash()}
	if l.running != nil && !l.failed && l.running.build.hash == b.hash {
		return nil, nil
	}
	if runtime.GOOS == "windows" {
		b.program += ".exe"
	}
	l.logf("building")
	// Version control and debugging information would only make the build slower.
	compile := Go(ctx, l.Folder, "build", "-buildvcs=false", "-ldflags=-w", "-o", b.program)
	if output, err := compile.CombinedOutput(); err != nil {
		return nil, Failure(err, string(output))
	}
	return b, nil
}

// prepare does what can be done with a new build while the old one still runs: it writes the
// TypeScript types, and checks that the build would start.
func (l *loop) prepare(ctx context.Context, b *build) error {
	// The types go to a file, because the game's own code may print to standard output.
	generated := filepath.Join(l.tempDir, TypesFile)
	if err := l.runCommand(ctx, b, "gen", "--out", generated); err != nil {
		return err
	}
	types, err := refreshTypes(l.Folder, b.sources, generated)
	if err != nil {
		l.logf("the types for your editor could not be written: %v", err)
	}
	b.pageVersion = fmt.Sprintf("%x-%x", b.hash.assets, xxh3.Hash(types))
	if l.running == nil {
		return nil
	}
	return l.runCommand(ctx, b, l.serveArgs("--check", "--dev-url", l.URL)...)
}

// runCommand runs one of a build's commands that exit by themselves, such as gen.
func (l *loop) runCommand(ctx context.Context, b *build, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, b.program, args...)
	cmd.Dir = l.Folder
	cmd.Env = gameEnvironment()
	cmd.Stderr = &output
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("its %s command had not ended after %v; does main call orrery.Main?",
			args[0], startTimeout)
	default:
		return Failure(err, output.String())
	}
}
