// Package dev runs a game while it is being written, and puts each new build in the place of the last.
//
// It holds the address that browsers use, and passes their requests to the build that is running. So a page gets an
// answer even when no build is, and a client that reconnects during a swap just waits. Worlds keep their state because
// a swap is an ordinary restart.
package dev

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// Config says what to run.
type Config struct {
	Folder         string   // of the main package
	Flags          []string // for serve
	Watch          []string // absolute paths of further files and folders
	URL            string   // at which the listener is reached
	Stdout, Stderr io.Writer
	Terminal       bool // Stderr is one, so the game may show the console's token there.
}

// loop is owned by the goroutine of Run.
type loop struct {
	Config
	scratch string // holds the builds
	front   *front
	watcher *watcher
	builds  int
	running *process // or nil
	failed  bool     // the last attempt did
}

// Run serves the game on a listener until ctx ends. Its error is of dev itself, or of the game's last shutdown.
func Run(ctx context.Context, listener net.Listener, config Config) (err error) {
	l := &loop{Config: config, front: newFront()}
	l.Folder, err = locate(ctx, config)
	if err != nil {
		return err
	}
	l.scratch, err = os.MkdirTemp("", "orrery-dev-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(l.scratch)
	l.watcher, err = newWatcher()
	if err != nil {
		return err
	}
	defer l.watcher.close()
	pages, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	web := &http.Server{Handler: l.front, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return pages }}
	go func() { _ = web.Serve(listener) }()
	defer web.Close()

	l.say("listening at %s", l.URL)
	for l.update(ctx); ctx.Err() == nil; {
		select {
		case <-l.watcher.changed:
			l.update(ctx)
		case <-l.running.ending():
			if ctx.Err() == nil { // Ctrl-C reaches the game too
				ended := l.running
				l.adopt(nil)
				l.report("The game has stopped", ended.failure())
			}
		case <-ctx.Done():
		}
	}
	return l.running.stop()
}

// update brings the running game up to date with its sources, or says why it cannot.
func (l *loop) update(ctx context.Context) {
	began := time.Now()
	next, err := l.build(ctx)
	if next == nil && err == nil {
		return
	}
	problem := "The game does not compile"
	if err == nil {
		problem, err = "The new build refuses to start", l.prepare(ctx, next)
	}
	if err == nil && ctx.Err() == nil {
		err = l.swap(ctx, next)
	}
	switch {
	case ctx.Err() != nil:
	case err != nil:
		l.report(problem, err)
	default:
		l.failed = false
		l.front.update(func(s *state) { s.Problem, s.Detail = "", "" })
		l.say("running at %s after %.1f s; watching for changes", l.URL, time.Since(began).Seconds())
	}
	if next != nil && (l.running == nil || l.running.build != next) {
		_ = os.Remove(next.program)
	}
}

// swap stops the running build and starts the next. If that will not start, it goes back.
func (l *loop) swap(ctx context.Context, next *build) error {
	old := l.running
	l.front.update(func(s *state) { s.swapping = true })
	if err := old.stop(); err != nil {
		l.say("%v", err)
	}
	started, err := l.start(ctx, next)
	if err != nil && old != nil && ctx.Err() == nil {
		var again error
		started, again = l.start(ctx, old.build)
		if again != nil {
			err = errors.Join(err, fmt.Errorf("\nnor does the build before it start again:\n%w", again))
		}
	}
	l.adopt(started)
	return err
}

// adopt sends requests to a process, or to none.
func (l *loop) adopt(p *process) {
	if old := l.running; old != nil && (p == nil || p.build != old.build) {
		_ = os.Remove(old.build.program)
	}
	l.running = p
	l.front.update(func(s *state) {
		s.swapping, s.game = false, nil
		if p != nil {
			s.game, s.Page, s.Run = p.url, p.build.page, s.Run+1
		}
	})
}

// report shows a problem on every page and in the terminal, where the game may have printed its own words already.
func (l *loop) report(problem string, err error) {
	l.failed = true
	if l.running != nil {
		problem += ". The last good build is still running"
	}
	l.front.update(func(s *state) { s.Problem, s.Detail = problem+".", err.Error() })
	if _, printed := errors.AsType[printedError](err); printed {
		l.say("%s. Watching for changes.", problem)
	} else {
		l.say("%s:\n\n%v\n", problem, err)
	}
}

func (l *loop) say(format string, args ...any) {
	_, _ = fmt.Fprintf(l.Stderr, "orrery dev: "+format+"\n", args...)
}

// locate returns the game's real folder, and refuses what no edit there would mend.
func locate(ctx context.Context, config Config) (string, error) {
	for _, path := range config.Watch {
		if _, err := os.Stat(path); err != nil {
			return "", fmt.Errorf("--watch takes a file or a folder: %w", err)
		}
	}
	const advice = "run this in a game's folder or name one, or start a game with: orrery new NAME"
	folder, err := filepath.Abs(config.Folder)
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		return "", fmt.Errorf("%w; %s", err, advice)
	}
	packages, err := listPackages(ctx, folder)
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, advice)
	}
	if game := packages[len(packages)-1]; game.Name != "main" && (game.Name != "" || len(game.InvalidGoFiles) == 0) {
		return "", fmt.Errorf("%s has no main package; %s", folder, advice)
	}
	return folder, nil
}
