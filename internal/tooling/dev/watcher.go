package dev

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"
)

// settleTime is how long files must be left alone before a build, since one save is often several events.
const settleTime = 80 * time.Millisecond

// watcher follows folders and not files, since many editors save by replacing the file.
type watcher struct {
	changed chan struct{} // holds one, so a change during a build leads to one more
	events  *fsnotify.Watcher
	sources atomic.Pointer[sources]
}

func newWatcher() (*watcher, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("files cannot be watched: %w", err)
	}
	w := &watcher{changed: make(chan struct{}, 1), events: events}
	w.sources.Store(&sources{})
	go w.run()
	return w, nil
}

func (w *watcher) close() { _ = w.events.Close() }

// follow watches sources from now on. It returns the first failure.
func (w *watcher) follow(s sources) (failure error) {
	w.sources.Store(&s)
	add := func(path string, isFolder bool) {
		if isFolder {
			failure = cmp.Or(failure, w.add(path))
		}
	}
	for _, folder := range s.folders {
		add(folder, true)
	}
	s.walkAssets(add)
	walk(s.root, add)
	return failure
}

func (w *watcher) add(folder string) error {
	if err := w.events.Add(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", folder, err)
	}
	return nil
}

func (w *watcher) run() {
	var settled <-chan time.Time
	for {
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			if w.take(event) {
				settled = time.After(settleTime)
			}
		case err := <-w.events.Errors:
			if err != nil { // events may have been lost
				settled = time.After(settleTime)
			}
		case <-settled:
			select {
			case w.changed <- struct{}{}:
			default:
			}
		}
	}
}

// take reports whether an event matters. A new folder may have been filled before it is watched.
func (w *watcher) take(event fsnotify.Event) bool {
	s := w.sources.Load()
	matters := event.Op != fsnotify.Chmod && s.concern(event.Name)
	if info, err := os.Lstat(event.Name); err == nil && info.IsDir() && event.Has(fsnotify.Create) && !ignored(event.Name) {
		walk(event.Name, func(path string, isFolder bool) {
			matters = matters || s.concern(path)
			if isFolder {
				_ = w.add(path) // the next follow reports a failure
			}
		})
	}
	return matters
}
