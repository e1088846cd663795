package integration_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

var errDisk = errors.New("the disk is on fire")

// disk is the real store with faults in front of it.
type disk struct {
	store.Store
	commits atomic.Int64 // that were asked for
	// settle, unless it is nil, comes before a fault. A player has a view a moment before their joining is
	// committed, and no command is answered until it is.
	settle func()

	mu     sync.Mutex
	faults map[string]fault // by the name of the store's method
	mended chan struct{}
}

// fault stands in for a call of the store, which it may make. Only a commit has a change.
type fault func(ctx context.Context, change store.Change, call func() error) error

func newDisk() *disk { return &disk{faults: map[string]fault{}, mended: make(chan struct{})} }

func (d *disk) wrap(s store.Store) store.Store {
	d.Store = s
	return d
}

func (d *disk) set(method string, f fault) {
	if d.settle != nil {
		d.settle()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.faults[method] = f
}

// mend ends every fault, and lets the calls that hang go through.
func (d *disk) mend() {
	d.mu.Lock()
	defer d.mu.Unlock()
	close(d.mended)
	d.faults, d.mended = map[string]fault{}, make(chan struct{})
}

func (d *disk) fail(method string) {
	d.set(method, func(context.Context, store.Change, func() error) error { return errDisk })
}

func (d *disk) hang(method string) {
	d.mu.Lock()
	mended := d.mended
	d.mu.Unlock()
	d.set(method, func(ctx context.Context, _ store.Change, call func() error) error {
		select {
		case <-mended:
			return call()
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// loseAnswers has every second commit go through, and yet fail.
func (d *disk) loseAnswers() {
	var count atomic.Int64
	d.set("Commit", func(_ context.Context, _ store.Change, call func() error) error {
		if err := call(); err != nil || count.Add(1)%2 == 0 {
			return err
		}
		return errDisk
	})
}

func (d *disk) through(ctx context.Context, method string, change store.Change, call func() error) error {
	d.mu.Lock()
	f := d.faults[method]
	d.mu.Unlock()
	if f == nil {
		return call()
	}
	return f(ctx, change, call)
}

func (d *disk) Commit(ctx context.Context, change store.Change) error {
	d.commits.Add(1)
	// As with any store, a commit whose context has ended may yet be applied.
	return d.through(ctx, "Commit", change, func() error { return d.Store.Commit(context.WithoutCancel(ctx), change) })
}

func (d *disk) WriteJournals(ctx context.Context, changes []store.JournalChange) error {
	return d.through(ctx, "WriteJournals", store.Change{}, func() error { return d.Store.WriteJournals(ctx, changes) })
}

func (d *disk) World(ctx context.Context, name tick.WorldID) (world store.WorldRecord, rows []store.Row, err error) {
	err = d.through(ctx, "World", store.Change{}, func() error { world, rows, err = d.Store.World(ctx, name); return err })
	return world, rows, err
}

func (d *disk) Rows(ctx context.Context, name tick.WorldID, homes []int64) (rows []store.Row, err error) {
	err = d.through(ctx, "Rows", store.Change{}, func() error { rows, err = d.Store.Rows(ctx, name, homes); return err })
	return rows, err
}

func (d *disk) Character(ctx context.Context, player string) (character store.Character, err error) {
	err = d.through(ctx, "Character", store.Change{}, func() error { character, err = d.Store.Character(ctx, player); return err })
	return character, err
}

func (d *disk) Posts(ctx context.Context, to tick.Address, after int64, limit int) (posts []store.Post, err error) {
	err = d.through(ctx, "Posts", store.Change{}, func() error { posts, err = d.Store.Posts(ctx, to, after, limit); return err })
	return posts, err
}

func (d *disk) Close() error {
	return d.through(context.Background(), "Close", store.Change{}, d.Store.Close)
}
