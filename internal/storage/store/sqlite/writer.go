package sqlite

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/orrery/orrery/internal/storage/store"
)

// maxLogSize is the size at which the writer waits for readers, so that it can empty the log.
const maxLogSize = 64 << 20

// yieldTime is how long the writer works before it lets other goroutines run. SQLite computes in
// this process, and Go would let it keep a processor from the ticks for 10 to 20 ms.
const yieldTime = 500 * time.Microsecond

// job is one write. It may run more than once, but at most one of those transactions is committed.
type job func(*conn) error

// writer applies all the jobs that are waiting in one transaction.
type writer struct {
	store *Store
	queue *store.Queue[job]

	// Only whoever holds the queue's lock may use these fields.
	conn     *conn
	trimAt   int64 // The writer next tries to empty the log when it has this size.
	scrubber scrubber
}

func startWriter(s *Store, c *conn) *writer {
	w := &writer{store: s, queue: store.NewQueue[job](s.closing), conn: c, trimAt: maxLogSize}
	w.scrubber = scrubber{path: s.path, conn: c}
	w.scrubber.resume()
	wake := func() { s.awaitWriter(context.Background()) }
	go w.queue.Run(func(batch []store.Write[job]) {
		w.commit(batch)
		if s.damaged.Load() == nil {
			w.scrubber.scrubIfDue(wake)
		}
		w.trimLog()
	})
	return w
}

// write queues a job, and waits until it is on the disk.
func (s *Store) write(ctx context.Context, j job) error {
	if err := s.checkWritable(ctx); err != nil {
		return err
	}
	return s.writer.queue.Write(ctx, j)
}

// commit applies a batch and answers every job in it. If the batch fails, it is rolled back and
// split in two. So a job gets an error only when it has failed alone, against committed data.
// Savepoints would avoid the reruns, but would cost every batch a copy of each page that it
// touches.
func (w *writer) commit(batch []store.Write[job]) {
	failedJob := -1
	err := w.transact(func() error {
		lastYield := time.Now()
		for i, write := range batch {
			if time.Since(lastYield) >= yieldTime {
				runtime.Gosched()
				lastYield = time.Now()
			}
			if err := write.Job(w.conn); err != nil {
				failedJob = i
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
	if failedJob >= 0 {
		split = max(failedJob, 1)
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

// trimLog keeps the log from growing without limit. SQLite restarts the log only at a moment when
// nobody reads it, and busy readers may never leave such a moment. trimLog waits for short reads.
// It does not wait for a scan or a backup, so the log grows while one of those lasts.
func (w *writer) trimLog() {
	size, err := fileSize(logPath(w.store.path))
	if err != nil || size < maxLogSize {
		w.trimAt = maxLogSize
		return
	}
	if size < w.trimAt || w.store.damaged.Load() != nil {
		return
	}
	w.trimAt = size + maxLogSize/4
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
