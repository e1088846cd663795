package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orrery/orrery/internal/storage/store"
)

const (
	writeTime  = time.Minute // after which a connection that has not answered is given up
	staleTime  = 2 * time.Second
	tendPeriod = 3 * time.Second // at which an idle writer sees that it still has its connection, and so its lock
)

// A job's statements may be queued more than once, in transactions of which at most one is committed.
type job func(*pgx.Batch)

// writer applies all the jobs that are waiting in one transaction and one round trip.
type writer struct {
	store   *Store
	queue   *store.Queue[job]
	sending atomic.Pointer[context.CancelFunc] // gives up the latest transaction

	// These belong to whoever has the queue's turn.
	conn    *pgx.Conn // nil after a failure
	backend uint32    // the server's process for the last connection
	used    time.Time
}

func newWriter(s *Store) *writer { return &writer{store: s, queue: store.NewQueue[job](s.closing)} }

// write queues a job, and waits until it is on the disk.
func (s *Store) write(ctx context.Context, j job) error {
	if err := s.checkOpen(ctx); err != nil {
		return err
	}
	if s.writer == nil {
		return fmt.Errorf("%s is open for reading only", s)
	}
	return s.writer.queue.Write(ctx, j)
}

func (w *writer) start() {
	go w.queue.Run(w.commit)
	go w.tend()
}

func (w *writer) tend() {
	for {
		select {
		case <-w.store.closing:
			return
		case <-time.After(tendPeriod):
		}
		if w.queue.Borrow(context.Background()) == nil {
			_ = w.send(nil) // the next write meets any failure again
			w.queue.GiveBack()
		}
	}
}

func (w *writer) close() {
	w.queue.Wait()
	w.disconnect()
}

// commit answers every job. A transaction that is refused is split, so a job is refused only when it was alone.
func (w *writer) commit(jobs []store.Write[job]) {
	err := w.send(jobs)
	if refusal(err) != nil && len(jobs) > 1 {
		w.commit(jobs[:len(jobs)/2])
		w.commit(jobs[len(jobs)/2:])
		return
	}
	store.Answer(jobs, w.store.explain(err))
}

func (w *writer) send(jobs []store.Write[job]) error {
	ctx, cancel := context.WithTimeout(context.Background(), writeTime)
	defer cancel()
	w.sending.Store(&cancel)
	if err := w.ready(ctx); err != nil || len(jobs) == 0 {
		return err
	}
	var batch pgx.Batch
	for _, write := range jobs {
		write.Job(&batch)
	}
	err := w.conn.SendBatch(ctx, &batch).Close()
	w.used = time.Now()
	if err != nil && refusal(err) == nil {
		w.disconnect()
	}
	if isReadOnly(err) {
		w.store.readers.Reset() // or they would go on reading a standby, which lags
	}
	return err
}

// interrupt stops waiting for the transaction in flight, if there is one, and so drops its connection.
func (w *writer) interrupt() {
	if cancel := w.sending.Load(); cancel != nil {
		(*cancel)()
	}
}

// ready sees that there is a connection. One that has lain idle is tried first, since the server may have restarted.
func (w *writer) ready(ctx context.Context) error {
	if w.conn != nil && time.Since(w.used) > staleTime {
		ctx, cancel := context.WithTimeout(ctx, connectTime)
		defer cancel()
		if w.conn.Ping(ctx) != nil {
			w.disconnect()
		}
	}
	if w.conn != nil {
		return nil
	}
	return w.connect(ctx)
}

// connect ends the last connection at the server, so that nothing sent on it can be applied after what is sent on this
// one, and takes the lock that keeps a lone server and any other apart.
func (w *writer) connect(ctx context.Context) error {
	conn, err := w.store.dial(ctx)
	if err != nil {
		return err
	}
	const lockNotAvailable = "55P03"
	lock := `SELECT pg_advisory_lock($1)`
	if w.store.mode == Together {
		lock = `SELECT pg_advisory_lock_shared($1)`
	}
	var gone bool
	var backend uint32
	var batch pgx.Batch
	batch.Queue(writerSettings)
	batch.Queue(`SELECT pg_backend_pid()`).QueryRow(into(&backend))
	batch.Queue(`SELECT coalesce(bool_and(pg_terminate_backend(pid, 5000)), true) FROM pg_stat_activity
		WHERE pid = $1 AND pid <> pg_backend_pid() AND application_name = $2`, w.backend, w.store.tag,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&gone) })
	batch.Queue(`SELECT set_config('lock_timeout', '1s', true)`) // a server that was killed takes a moment to be missed
	batch.Queue(lock, usersLock)
	err = conn.SendBatch(ctx, &batch).Close()
	if refused := refusal(err); refused != nil && refused.Code == lockNotAvailable {
		err = errors.New("the database is in use by another server; stop that one, or use another database")
	} else if err == nil && !gone {
		err = errors.New("the last connection is still at work")
	}
	if err != nil {
		hangUp(conn)
		return err
	}
	w.conn, w.backend, w.used = conn, backend, time.Now()
	return nil
}

func (w *writer) disconnect() {
	if w.conn != nil {
		hangUp(w.conn)
		w.conn = nil
	}
}
