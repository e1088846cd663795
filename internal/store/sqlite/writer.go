package sqlite

import (
	"context"
	"errors"
	"runtime"

	"github.com/orrery/orrery/internal/store"
)

const (
	maxWaiting = 1024     // writes in the queue, and so in one transaction
	maxLog     = 64 << 20 // the size of log at which the writer waits for readers to let it start again
)

// job is one write. apply may run more than once, in transactions of which at most one is committed.
type job struct {
	apply func(*conn) error
	done  chan error // has room for the answer
}

// writer applies jobs in the order of its queue, all that are waiting in one transaction.
type writer struct {
	store   *Store
	queue   chan job
	stopped chan struct{}

	turn   chan struct{} // full while the goroutine or Replace uses what follows
	conn   *conn
	trimAt int64
}

func startWriter(s *Store, c *conn) *writer {
	w := &writer{
		store: s, queue: make(chan job, maxWaiting), stopped: make(chan struct{}),
		turn: make(chan struct{}, 1), conn: c, trimAt: maxLog,
	}
	go w.run()
	return w
}

// write queues apply, and waits until it is on the disk.
func (s *Store) write(ctx context.Context, apply func(*conn) error) error {
	if err := s.unwritable(ctx); err != nil {
		return err
	}
	j := job{apply, make(chan error, 1)}
	select {
	case s.writer.queue <- j:
	case <-ctx.Done():
		return ctx.Err()
	case <-s.closing:
		return store.ErrClosed
	}
	select {
	case err := <-j.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-s.writer.stopped:
		if len(j.done) > 0 {
			return <-j.done
		}
		return store.ErrClosed
	}
}

func (w *writer) run() {
	defer close(w.stopped)
	for !w.store.closed.Load() {
		select {
		case <-w.store.closing:
		case first := <-w.queue:
			runtime.Gosched() // on one core the writer would run straight after each sender, and sync for each
			w.turn <- struct{}{}
			batch := []job{first}
			for range len(w.queue) {
				batch = append(batch, <-w.queue)
			}
			w.commit(batch)
			w.trimLog()
			<-w.turn
		}
	}
}

// wait returns once the connection is idle for good. The store is closing.
func (w *writer) wait() {
	<-w.stopped
	w.turn <- struct{}{}
}

// commit answers every job. A batch that fails is rolled back and split, so a job is told of a failure only when it
// failed alone, against what is committed. Savepoints would cost every batch a copy of each page that it touches.
func (w *writer) commit(batch []job) {
	culprit := -1
	err := w.transact(func() error {
		for i, j := range batch {
			if err := j.apply(w.conn); err != nil {
				culprit = i
				return err
			}
		}
		return nil
	})
	if err == nil || len(batch) == 1 || isLocked(err) {
		err = w.store.explain(err)
		for _, j := range batch {
			j.done <- err
		}
		return
	}
	split := len(batch) / 2
	if culprit >= 0 {
		split = max(culprit, 1)
	}
	w.commit(batch[:split])
	w.commit(batch[split:])
}

func (w *writer) transact(f func() error) error {
	if damaged := w.store.damaged.Load(); damaged != nil {
		return *damaged
	}
	return w.conn.transact("BEGIN IMMEDIATE", f)
}

// trimLog bounds the log. SQLite starts it again only at a moment when nobody reads it, and busy readers leave none.
// Short reads are waited for. A scan or a backup is not, and the log grows while it lasts.
func (w *writer) trimLog() {
	size, err := sizeOf(logOf(w.store.path))
	if err != nil || size < maxLog {
		w.trimAt = maxLog
		return
	}
	if size < w.trimAt || w.store.damaged.Load() != nil {
		return
	}
	w.trimAt = size + maxLog/4
	var ms int
	// The commits are safe in the log, so a failure here is nobody's error.
	_ = w.store.explain(errors.Join(
		w.conn.pragma("busy_timeout = 100", &ms),
		w.conn.exec("PRAGMA wal_checkpoint(TRUNCATE)"),
		w.conn.pragma("busy_timeout = 5000", &ms),
	))
}
