package sqlite

import (
	"context"
	"errors"

	"github.com/orrery/orrery/internal/storage/store"
)

const maxLog = 64 << 20 // the size of log at which the writer waits for readers to let it start again

// A job may run more than once, in transactions of which at most one is committed.
type job func(*conn) error

// writer applies all the jobs that are waiting in one transaction.
type writer struct {
	store *Store
	queue *store.Queue[job]

	// These belong to whoever has the queue's turn.
	conn     *conn
	trimAt   int64
	scrubber scrubber
}

func startWriter(s *Store, c *conn) *writer {
	w := &writer{store: s, queue: store.NewQueue[job](s.closing), conn: c, trimAt: maxLog}
	w.scrubber = scrubber{path: s.path, conn: c}
	w.scrubber.resume()
	wake := func() { s.awaitWriter(context.Background()) }
	go w.queue.Run(func(batch []store.Write[job]) {
		w.commit(batch)
		if s.damaged.Load() == nil {
			w.scrubber.tend(wake)
		}
		w.trimLog()
	})
	return w
}

// write queues a job, and waits until it is on the disk.
func (s *Store) write(ctx context.Context, j job) error {
	if err := s.unwritable(ctx); err != nil {
		return err
	}
	return s.writer.queue.Write(ctx, j)
}

// commit answers every job. A batch that fails is rolled back and split, so a job is told of a failure only when it
// failed alone, against what is committed. Savepoints would cost every batch a copy of each page that it touches.
func (w *writer) commit(batch []store.Write[job]) {
	culprit := -1
	err := w.transact(func() error {
		for i, write := range batch {
			if err := write.Job(w.conn); err != nil {
				culprit = i
				return err
			}
		}
		return nil
	})
	if err == nil || len(batch) == 1 || isLocked(err) {
		store.Answer(batch, w.store.explain(err))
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
	_, err = w.conn.emptyLog()
	_ = w.store.explain(err) // The commits are safe in the log, so a failure here is nobody's error.
}

// emptyLog moves the log into the database, and reports false if a long read is in the way.
func (c *conn) emptyLog() (emptied bool, err error) {
	var ms, pages, moved int
	var busy bool
	err = errors.Join(
		c.pragma("busy_timeout = 100", &ms),
		c.pragma("wal_checkpoint(TRUNCATE)", &busy, &pages, &moved),
		c.pragma("busy_timeout = 5000", &ms),
	)
	return err == nil && !busy, err
}
