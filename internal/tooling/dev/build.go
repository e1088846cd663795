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
	program string
	sources sources
	stamp   stamp
	page    string // differs between two builds if a browser needs to reload
}

// Go returns a run of the go command in a folder.
func Go(ctx context.Context, folder string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.WaitDelay = folder, time.Second
	return cmd
}

// Failure returns what a program said as it failed, or else how it failed.
func Failure(err error, said string) error {
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("the go command is not on PATH; install Go 1.26 or later from https://go.dev/dl")
	}
	said = strings.TrimSpace(said)
	if said != "" {
		return errors.New(said)
	}
	return err
}

// build compiles the game. It returns nothing if the one that is running came from the same sources.
func (l *loop) build(ctx context.Context) (*build, error) {
	found, err := findSources(ctx, l.Folder, l.Watch)
	if err != nil {
		return nil, err
	}
	if err := l.watcher.follow(found); err != nil {
		l.say("some changes will go unnoticed: %v", err)
	}
	l.builds++
	b := &build{program: filepath.Join(l.scratch, fmt.Sprint(filepath.Base(l.Folder), "-", l.builds)), sources: found, stamp: found.stamp()}
	if l.running != nil && !l.failed && l.running.build.stamp == b.stamp {
		return nil, nil
	}
	if runtime.GOOS == "windows" {
		b.program += ".exe"
	}
	l.say("building")
	// Stamping and debugging information would only make the wait longer.
	if said, err := Go(ctx, l.Folder, "build", "-buildvcs=false", "-ldflags=-w", "-o", b.program).CombinedOutput(); err != nil {
		return nil, Failure(err, string(said))
	}
	return b, nil
}

// prepare does all that can be done with a new build while the old one runs.
func (l *loop) prepare(ctx context.Context, b *build) error {
	generated := filepath.Join(l.scratch, TypesFile) // not standard output, which the game's own code may print to
	if err := l.ask(ctx, b, "gen", "--out", generated); err != nil {
		return err
	}
	types, err := refreshTypes(l.Folder, b.sources, generated)
	if err != nil {
		l.say("the types for your editor could not be written: %v", err)
	}
	b.page = fmt.Sprintf("%x-%x", b.stamp.assets, xxh3.Hash(types))
	if l.running == nil {
		return nil
	}
	return l.ask(ctx, b, l.serveArgs("--check", "--dev-url", l.URL)...)
}

// ask runs one of a build's commands that end by themselves.
func (l *loop) ask(ctx context.Context, b *build, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	var said bytes.Buffer
	cmd := exec.CommandContext(ctx, b.program, args...)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = l.Folder, &said, time.Second
	switch err := cmd.Run(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("its %s command had not ended after %v; does main call orrery.Main?", args[0], startTime)
	default:
		return Failure(err, said.String())
	}
}
