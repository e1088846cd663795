// Package journalfile keeps the journals of a lone server's worlds in one file, to which it only
// appends. It also has the live entries in memory, and rewrites the file from those once most of it is
// dead. docs/reference/formats.md describes the file.
package journalfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// Name is the file's name in its folder.
const Name = "orrery.journal"

// File is a store.Journals. Any goroutine may use it.
type File struct {
	path       string
	syncFolder func(dir string) error
	tornBytes  int64

	// These are taken in this order. A write waits only for mu, so no sync or rewrite holds it up.
	rewriting sync.Mutex
	syncing   sync.Mutex // It also keeps file from being replaced.
	mu        sync.Mutex

	file      *os.File // It is nil once the file is closed, or if it could not be opened again.
	closed    bool
	size      int64 // How many bytes of the file are whole frames.
	table     store.JournalTable
	liveBytes int64 // How many bytes of data the table has.
	// retryAt is the size that the file must reach before a rewrite that has failed is tried again.
	retryAt   int64
	shrinking bool // A rewrite has been started in the background.
	// sinceRewrite has the frames that have been appended during a rewrite. It is nil at other times.
	sinceRewrite [][]byte
}

var _ store.Journals = (*File)(nil)

// Open reads the file in dir up to any tear, and makes it if there is none. The caller has the folder to
// itself. syncFolder makes the names in a folder survive a loss of power.
func Open(dir string, syncFolder func(dir string) error) (*File, error) {
	f := &File{path: filepath.Join(dir, Name), syncFolder: syncFolder, table: store.JournalTable{}}
	data, whole, err := f.read()
	if err != nil {
		return nil, err
	}
	f.tornBytes = int64(len(data) - whole)
	if f.tornBytes > 0 {
		_, _ = f.keep("torn-*.bin", data[whole:]) // This is only for the curious, and must not stop a start.
	}
	if err := f.openAt(int64(whole)); err != nil {
		return nil, err
	}
	return f, nil
}

// read fills the table. It returns the file's bytes, and how many of those are whole frames.
func (f *File) read() (data []byte, whole int, err error) {
	data, err = os.ReadFile(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, err
	}
	whole, err = decodeFile(data, f.apply)
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", f.path, err)
	}
	return data, whole, nil
}

// openAt opens the file for appending, and cuts off what follows its whole frames.
func (f *File) openAt(size int64) error {
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	err = file.Truncate(size)
	if size == 0 && err == nil {
		size = int64(len(firstLine))
		_, err = file.WriteString(firstLine)
		err = errors.Join(err, f.syncFolder(filepath.Dir(f.path)))
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	f.file = file
	f.size = size
	return nil
}

func (f *File) apply(change store.JournalChange) { f.liveBytes += f.table.Apply(change) }

// TornBytes returns how many bytes Open cut off the file, because they were torn or damaged.
func (f *File) TornBytes() int64 { return f.tornBytes }

// check returns an error unless the file can be used. mu is held.
func (f *File) check(ctx context.Context) error {
	if f.closed {
		return store.ErrClosed
	}
	if f.file == nil {
		return errors.Join(ctx.Err(), f.openAt(f.size))
	}
	return ctx.Err()
}

// WriteJournals implements store.Journals.
func (f *File) WriteJournals(ctx context.Context, changes []store.JournalChange) error {
	frame := encodeFrame(changes)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.check(ctx); err != nil {
		return err
	}
	if _, err := f.file.WriteAt(frame, f.size); err != nil {
		return errors.Join(err, f.file.Truncate(f.size))
	}
	f.size += int64(len(frame))
	for _, change := range changes {
		f.apply(change)
	}
	if f.sinceRewrite != nil {
		f.sinceRewrite = append(f.sinceRewrite, frame)
	}
	f.rewriteIfMostlyDead()
	return nil
}

// SyncJournals implements store.Journals.
func (f *File) SyncJournals(ctx context.Context) error {
	err := f.sync(ctx)
	if err == nil || ctx.Err() != nil || errors.Is(err, store.ErrClosed) {
		return err
	}
	// The system may have dropped the pages that it could not write, and a second sync would not say so.
	return f.rewrite()
}

func (f *File) sync(ctx context.Context) error {
	f.syncing.Lock()
	defer f.syncing.Unlock()
	f.mu.Lock()
	err := f.check(ctx)
	file := f.file
	f.mu.Unlock()
	if err != nil {
		return err
	}
	return file.Sync()
}

// JournalsAreLocal implements store.Journals.
func (*File) JournalsAreLocal() bool { return true }

// Journal implements store.Journals.
func (f *File) Journal(ctx context.Context, name tick.WorldID) ([]store.JournalEntry, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, store.ErrClosed
	}
	return slices.Clip(f.table[name]), ctx.Err()
}

// Journaled implements store.Journals.
func (f *File) Journaled(ctx context.Context) ([]tick.WorldID, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, store.ErrClosed
	}
	return f.table.Names(), ctx.Err()
}

// ScrubJournals implements store.Journals.
func (f *File) ScrubJournals(context.Context) error {
	if err := f.rewrite(); err != nil {
		return err
	}
	return os.RemoveAll(f.keptFolder())
}

// Clear deletes every journal, and returns once that would survive a loss of power.
func (f *File) Clear(ctx context.Context) error {
	names, err := f.Journaled(ctx)
	if err != nil || len(names) == 0 {
		return err
	}
	changes := make([]store.JournalChange, len(names))
	for i, name := range names {
		changes[i] = store.JournalChange{World: name, DropBelow: math.MaxInt64}
	}
	if err := f.WriteJournals(ctx, changes); err != nil {
		return err
	}
	return f.SyncJournals(ctx)
}

// Close deletes the file if it has no journal, as after a clean shutdown.
func (f *File) Close() error {
	f.rewriting.Lock()
	defer f.rewriting.Unlock()
	f.syncing.Lock()
	defer f.syncing.Unlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	var err error
	if f.file != nil {
		err = f.file.Close()
		f.file = nil
	}
	if len(f.table) == 0 {
		err = errors.Join(err, removeIfThere(f.path))
	}
	return errors.Join(err, removeIfThere(f.rewritePath()))
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
