// Package dev runs a game while it is being written, and replaces it with a new build at each
// change.
//
// It listens at the address that browsers use, and proxies their requests to the running build. So
// a page gets an answer even when no build is running, and a client that reconnects during a swap
// just waits. Worlds keep their state, because a swap is an ordinary restart.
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
	Folder         string   // The folder of the game's main package.
	Flags          []string // Flags for the game's serve command.
	Watch          []string // The absolute paths of further files and folders to watch.
	URL            string   // The address at which browsers reach the listener.
	Stdout, Stderr io.Writer
	Terminal       bool // Stderr is a terminal, so the game may show the console's token there.
}

// loop is the state of the loop that builds and restarts the game. Only Run's goroutine uses it.
type loop struct {
	Config
	tempDir string // A temporary folder that holds the builds.
	proxy   *devProxy
	watcher *watcher
	builds  int
	running *process // This is nil while no build is running.
	failed  bool     // The last attempt to build or start the game failed.
}

// Run serves the game on a listener until ctx ends. It returns an error only if dev itself fails,
// or the game's last shutdown does.
func Run(ctx context.Context, listener net.Listener, config Config) (err error) {
	l := &loop{Config: config, proxy: newDevProxy()}
	l.Folder, err = gameFolder(ctx, config)
	if err != nil {
		return err
	}
	l.tempDir, err = os.MkdirTemp("", "orrery-dev-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(l.tempDir)
	l.watcher, err = newWatcher()
	if err != nil {
		return err
	}
	defer l.watcher.close()
	// Closing an HTTP server leaves its WebSockets open, so they end with this context.
	pages, closePages := context.WithCancel(context.WithoutCancel(ctx))
	defer closePages()
	web := &http.Server{
		Handler:           l.proxy,
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return pages },
	}
	go func() { _ = web.Serve(listener) }()
	defer web.Close()

	l.logf("listening at %s", l.URL)
	return l.watch(ctx)
}

// watch starts the game, and updates it at each change until ctx ends.
func (l *loop) watch(ctx context.Context) error {
	l.update(ctx)
	for ctx.Err() == nil {
		select {
		case <-l.watcher.changed:
			l.update(ctx)
		case <-l.running.done():
			if ctx.Err() == nil { // Ctrl-C also reaches the game, and is no failure.
				ended := l.running
				l.setRunning(nil)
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
		problem = "The new build refuses to start"
		err = l.prepare(ctx, next)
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
		l.proxy.update(func(s *state) {
			s.Problem = ""
			s.Detail = ""
		})
		l.logf("running at %s after %.1f s; watching for changes", l.URL, time.Since(began).Seconds())
	}
	if next != nil && (l.running == nil || l.running.build != next) {
		_ = os.Remove(next.program)
	}
}

// swap stops the running build and starts the next. If that fails to start, it restarts the old
// one.
func (l *loop) swap(ctx context.Context, next *build) error {
	old := l.running
	l.proxy.update(func(s *state) { s.swapping = true })
	if err := old.stop(); err != nil {
		l.logf("%v", err)
	}
	started, err := l.start(ctx, next)
	if err != nil && old != nil && ctx.Err() == nil {
		var restartErr error
		started, restartErr = l.start(ctx, old.build)
		if restartErr != nil {
			err = errors.Join(err,
				fmt.Errorf("\nnor does the build before it start again:\n%w", restartErr))
		}
	}
	l.setRunning(started)
	return err
}

// setRunning makes the proxy send requests to a process, which may be nil. It deletes the program
// of the build that this replaces.
func (l *loop) setRunning(p *process) {
	if old := l.running; old != nil && (p == nil || p.build != old.build) {
		_ = os.Remove(old.build.program)
	}
	l.running = p
	l.proxy.update(func(s *state) {
		s.swapping = false
		s.game = nil
		if p != nil {
			s.game = p.url
			s.Page = p.build.pageVersion
			s.Run = s.Run + 1
		}
	})
}

// report shows a problem on every open page and in the terminal. It does not repeat what the game
// has already printed.
func (l *loop) report(problem string, err error) {
	l.failed = true
	if l.running != nil {
		problem += ". The last good build is still running"
	}
	l.proxy.update(func(s *state) {
		s.Problem = problem + "."
		s.Detail = err.Error()
	})
	if _, printed := errors.AsType[printedError](err); printed {
		l.logf("%s. Watching for changes.", problem)
	} else {
		l.logf("%s:\n\n%v\n", problem, err)
	}
}

func (l *loop) logf(format string, args ...any) {
	_, _ = fmt.Fprintf(l.Stderr, "orrery dev: "+format+"\n", args...)
}

// gameFolder returns the game's folder with links resolved. It fails for mistakes that editing the
// game would not fix.
func gameFolder(ctx context.Context, config Config) (string, error) {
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
	game := packages[len(packages)-1]
	doesNotParse := game.Name == "" && len(game.InvalidGoFiles) > 0
	if game.Name != "main" && !doesNotParse {
		return "", fmt.Errorf("%s has no main package; %s", folder, advice)
	}
	return folder, nil
}
