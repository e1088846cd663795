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
	// writeTimeout is how long the writer waits for an answer before it gives up its connection.
	writeTimeout = time.Minute
	// pingAfterIdle is how long a connection may be idle and still be used without a ping.
	pingAfterIdle = 2 * time.Second
	// keepAlivePeriod is how often the writer checks that it still has its connection, and with
	// that its lock.
	keepAlivePeriod = 3 * time.Second
)

// job queues the statements of one write. It may be called more than once, but at most one of those
// transactions is committed.
type job struct {
	queue   func(*pgx.Batch)
	history *history // This is what the store had seen when the write was asked for.
}

// writer applies all the jobs that are waiting in one transaction and one round trip.
type writer struct {
	store *Store
	queue *store.Queue[job]
	// cancelSend stops the wait for the latest transaction.
	cancelSend atomic.Pointer[context.CancelFunc]

	// Only whoever holds the queue's lock may use these fields.
	conn     *pgx.Conn // The connection is nil after a failure.
	backend  uint32    // This is the id of the server process behind the latest connection.
	lastUsed time.Time
	series   series
}

func newWriter(s *Store) *writer {
	return &writer{store: s, queue: store.NewQueue[job](s.closing)}
}

// write queues a job, and waits until it is on the disk.
func (s *Store) write(ctx context.Context, queue func(*pgx.Batch)) error {
	if err := s.checkOpen(ctx); err != nil {
		return err
	}
	if s.writer == nil {
		return fmt.Errorf("%s is open for reading only", s)
	}
	return s.writer.queue.Write(ctx, job{queue, s.history.Load()})
}

// beginHistory deletes the counts that nobody needs, and stores this store's first.
func (w *writer) beginHistory(ctx context.Context) error {
	var batch pgx.Batch
	batch.Queue(deleteCounts, w.store.mode == Alone)
	return w.sendCounted(ctx, &batch)
}

func (w *writer) sendCounted(ctx context.Context, batch *pgx.Batch) error {
	return w.series.send(w.store.history.Load(), batch, func() error {
		return w.conn.SendBatch(ctx, batch).Close()
	})
}

func (w *writer) start() {
	go w.queue.Run(w.commit)
	go w.keepAlive()
}

// keepAlive reconnects an idle writer whose connection has been lost, so that it takes its lock
// again.
func (w *writer) keepAlive() {
	for {
		select {
		case <-w.store.closing:
			return
		case <-time.After(keepAlivePeriod):
		}
		if w.queue.Lock(context.Background()) == nil {
			_ = w.send(nil) // If this fails, the next write reports the same failure.
			w.queue.Unlock()
		}
	}
}

func (w *writer) close() {
	w.queue.Wait()
	w.disconnect()
}

// commit applies a batch and answers every job in it. If the server refuses the batch, it is split
// in two, so a job is refused only when it was alone.
func (w *writer) commit(jobs []store.Write[job]) {
	err := w.send(jobs)
	refused := serverRefusal(err) != nil || errors.Is(err, store.ErrLostWrites)
	if refused && len(jobs) > 1 {
		w.commit(jobs[:len(jobs)/2])
		w.commit(jobs[len(jobs)/2:])
		return
	}
	store.Answer(jobs, w.store.explain(err))
}

// send runs jobs in one transaction. With no jobs it only makes sure of the connection.
func (w *writer) send(jobs []store.Write[job]) error {
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	w.cancelSend.Store(&cancel)
	if err := w.ensureConnected(ctx); err != nil || len(jobs) == 0 {
		return err
	}
	var batch pgx.Batch
	for _, write := range jobs {
		if err := write.Job.history.err(); err != nil {
			return err
		}
		write.Job.queue(&batch)
	}
	err := w.sendCounted(ctx, &batch)
	w.lastUsed = time.Now()
	if err != nil && serverRefusal(err) == nil {
		w.disconnect()
	}
	if isReadOnly(err) {
		w.store.readers.Reset() // Otherwise they would go on reading a standby, which lags.
	}
	return err
}

// interrupt stops waiting for the transaction in flight, if there is one, and so drops its
// connection.
func (w *writer) interrupt() {
	if cancel := w.cancelSend.Load(); cancel != nil {
		(*cancel)()
	}
}

// ensureConnected connects if there is no connection. It pings an idle connection first, since the
// server may have restarted.
func (w *writer) ensureConnected(ctx context.Context) error {
	if w.conn != nil && time.Since(w.lastUsed) > pingAfterIdle {
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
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

// connect opens the write connection. It has the server end the previous one, so that nothing sent
// on that can be applied after what is sent on the new one. Then it takes the lock that keeps a
// lone server and any other server apart.
func (w *writer) connect(ctx context.Context) error {
	conn, err := w.store.dial(ctx)
	if err != nil {
		return err
	}
	lock := `SELECT pg_advisory_lock($1)`
	if w.store.mode == Together {
		lock = `SELECT pg_advisory_lock_shared($1)`
	}
	var previousEnded bool
	var backend uint32
	var batch pgx.Batch
	batch.Queue(writerSettings)
	batch.Queue(`SELECT pg_backend_pid()`).QueryRow(into(&backend))
	batch.Queue(`SELECT coalesce(bool_and(pg_terminate_backend(pid, 5000)), true) FROM pg_stat_activity
		WHERE pid = $1 AND pid <> pg_backend_pid() AND application_name = $2`,
		w.backend, w.store.tag).QueryRow(into(&previousEnded))
	// Wait a little, since the database takes a moment to notice that a server was killed.
	batch.Queue(`SELECT set_config('lock_timeout', '1s', true)`)
	batch.Queue(lock, serversLock)
	err = conn.SendBatch(ctx, &batch).Close()
	if isRefusedWith(err, codeLockNotAvailable) {
		err = errors.New("the database is in use by another server; stop that one, or use another database")
	} else if err == nil && !previousEnded {
		err = errors.New("the last connection is still at work")
	} else if err == nil {
		err = w.store.checkHistory(ctx, conn)
	}
	if err != nil {
		closeConn(conn)
		return err
	}
	w.conn = conn
	w.backend = backend
	w.lastUsed = time.Now()
	return nil
}

func (w *writer) disconnect() {
	if w.conn != nil {
		closeConn(w.conn)
		w.conn = nil
	}
}
