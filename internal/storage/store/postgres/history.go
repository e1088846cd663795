package postgres

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/orrery/orrery/internal/storage/store"
)

// A standby that is promoted may lack the last transactions. Checking a server's own saves would not
// be enough: a world may hold an item from a post whose sender's save is lost. So each transaction
// raises a count in the table write_counts, each read also fetches the counts, and each new connection
// checks that the database has all the counts that the store has seen.

const (
	raiseCount = `INSERT INTO write_counts VALUES ($1, $2, now())
		ON CONFLICT (series) DO UPDATE SET count = $2, written = now() RETURNING series, count, written`
	selectCounts = `SELECT series, count, written FROM write_counts WHERE written > now() - interval '1 hour'`
	// selectLost leaves out, in a cluster, the counts whose rows may have been deleted for their age.
	selectLost = `SELECT EXISTS (
		SELECT FROM unnest($1::text[], $2::bigint[], $3::timestamptz[]) AS seen (series, count, written)
		LEFT JOIN write_counts stored USING (series)
		WHERE coalesce(stored.count, 0) < seen.count AND ($4 OR seen.written > now() - interval '1 day'))`
	// A lone server deletes every row as it starts. So a server that had lost its lock in an outage
	// finds out that another has used the database meanwhile.
	deleteCounts = `DELETE FROM write_counts WHERE $1 OR written < now() - interval '2 days'`

	// countMemory is how long a count that has stopped rising is remembered.
	countMemory = 24 * time.Hour
)

// writeCount is a row of write_counts.
type writeCount struct {
	series  string
	count   int64
	written time.Time
}

func countColumns(c *writeCount) []any { return []any{&c.series, &c.count, &c.written} }

// series numbers transactions that are sent one after another.
type series struct {
	mu    sync.Mutex
	name  string   // It is empty until the next transaction begins a new series.
	under *history // The history under which the series began.
	count int64
}

// send runs a batch as the series' next transaction. If its outcome is unknown, the series ends. Others
// may have read that transaction before it was lost, and no later count may then stand in for it. For
// the same reason, a series also ends when a loss is accepted.
func (s *series) send(h *history, batch *pgx.Batch, send func() error) error {
	s.mu.Lock()
	if s.name == "" || s.under != h {
		s.name = rand.Text()[:16]
		s.under = h
	}
	s.count++
	var raised writeCount
	batch.Queue(raiseCount, s.name, s.count).QueryRow(into(countColumns(&raised)...))
	s.mu.Unlock()

	err := send()
	if err == nil {
		h.note(raised)
	} else if serverRefusal(err) == nil {
		s.mu.Lock()
		s.name = ""
		s.mu.Unlock()
	}
	return err
}

// history is what a store has seen of the database's writes, since it opened or last accepted a loss.
// Any goroutine may use it.
type history struct {
	alone bool
	lost  chan struct{} // It is closed once the database is found to lack a write.

	mu   sync.Mutex
	seen map[string]writeCount
}

func newHistory(mode Mode) *history {
	return &history{alone: mode == Alone, lost: make(chan struct{}), seen: map[string]writeCount{}}
}

func (h *history) note(counts ...writeCount) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, c := range counts {
		old, known := h.seen[c.series]
		if !known {
			maps.DeleteFunc(h.seen, func(_ string, other writeCount) bool {
				return c.written.Sub(other.written) > countMemory
			})
		}
		if c.count > old.count {
			h.seen[c.series] = c
		}
	}
}

// queueCounts has a batch also fetch the counts. They cover all that its earlier statements have read.
func (h *history) queueCounts(batch *pgx.Batch) {
	batch.Queue(selectCounts).Query(func(rows pgx.Rows) error {
		var c writeCount
		_, err := pgx.ForEachRow(rows, countColumns(&c), func() error {
			h.note(c)
			return nil
		})
		return err
	})
}

// queueCheck has a batch also find out whether the database lacks a write.
func (h *history) queueCheck(batch *pgx.Batch) {
	h.mu.Lock()
	seen := slices.Collect(maps.Values(h.seen))
	h.mu.Unlock()
	if len(seen) == 0 {
		return // The table may not have been made yet.
	}
	batch.Queue(selectLost,
		column(seen, func(c writeCount) string { return c.series }),
		column(seen, func(c writeCount) int64 { return c.count }),
		column(seen, func(c writeCount) time.Time { return c.written }),
		h.alone,
	).QueryRow(func(row pgx.Row) error {
		var lost bool
		err := row.Scan(&lost)
		if lost {
			h.markLost()
		}
		return err
	})
}

func (h *history) markLost() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.err() == nil {
		close(h.lost)
	}
}

// err returns store.ErrLostWrites if a check has failed, and otherwise nil.
func (h *history) err() error {
	select {
	case <-h.lost:
		return store.ErrLostWrites
	default:
		return nil
	}
}

var _ store.Replicated = (*Store)(nil)

// Lost implements store.Replicated.
func (s *Store) Lost() <-chan struct{} { return s.history.Load().lost }

// AcceptLoss implements store.Replicated. Writes that are already waiting keep the old history, and fail.
func (s *Store) AcceptLoss() {
	if s.history.Load().err() != nil {
		s.history.Store(newHistory(s.mode))
	}
}

// checkHistory runs on each new connection, which may lead to another server than the last.
func (s *Store) checkHistory(ctx context.Context, conn *pgx.Conn) error {
	var batch pgx.Batch
	s.history.Load().queueCheck(&batch)
	if batch.Len() == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return conn.SendBatch(ctx, &batch).Close()
}

// countingConn is a sqlstore.Conn that fetches the counts with each query, in the same round trip.
type countingConn struct {
	ctx     context.Context
	pool    *pgxpool.Pool
	history *history
}

func (c countingConn) Query(query string, args, columns []any, visit func() error) error {
	var batch pgx.Batch
	batch.Queue(query, byteaArgs(args)...).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, byteaColumns(columns), visit)
		return err
	})
	c.history.queueCounts(&batch)
	return c.pool.SendBatch(c.ctx, &batch).Close()
}
