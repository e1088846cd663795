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

// debounceTime is how long files must stay unchanged before a build, because one save is often
// several events.
const debounceTime = 80 * time.Millisecond

// watcher reports changes to the sources. It watches folders and not files, because many editors
// save by replacing the file.
type watcher struct {
	changed chan struct{} // This holds one signal, so a change during a build leads to one more build.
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
			if w.handle(event) {
				settled = time.After(debounceTime)
			}
		case err := <-w.events.Errors:
			if err != nil { // Events may have been lost.
				settled = time.After(debounceTime)
			}
		case <-settled:
			select {
			case w.changed <- struct{}{}:
			default:
			}
		}
	}
}

// handle reports whether an event may change the build. It also starts watching a new folder, and
// looks at what was put in it before then.
func (w *watcher) handle(event fsnotify.Event) bool {
	s := w.sources.Load()
	matters := event.Op != fsnotify.Chmod && s.affectedBy(event.Name)
	info, err := os.Lstat(event.Name)
	isNewFolder := err == nil && info.IsDir() && event.Has(fsnotify.Create)
	if isNewFolder && !ignored(event.Name) {
		walk(event.Name, func(path string, isFolder bool) {
			matters = matters || s.affectedBy(path)
			if isFolder {
				_ = w.add(path) // The next call of follow reports a failure.
			}
		})
	}
	return matters
}
