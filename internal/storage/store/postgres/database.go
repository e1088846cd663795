package postgres

import (
	"cmp"
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/jackc/pgx/v5"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

const (
	readTimeout = 30 * time.Second
	// readRetryTime is how long a read is retried while the server cannot be reached. It is long
	// enough for the server to restart.
	readRetryTime  = 5 * time.Second
	readRetryPause = 100 * time.Millisecond
)

// database runs the queries and statements of package sqlstore on a Store's connections.
type database struct{ store *Store }

// Read implements sqlstore.Database. It retries unless the server itself has refused the query.
func (db database) Read(ctx context.Context, f func(sqlstore.Conn) error) error {
	s := db.store
	attempt := func() (none struct{}, err error) {
		if err := s.checkOpen(ctx); err != nil {
			return none, backoff.Permanent(err)
		}
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		err = f(s.readConn(ctx))
		if serverRefusal(err) != nil {
			return none, backoff.Permanent(err)
		}
		return none, err
	}
	_, err := backoff.Retry(ctx, attempt,
		backoff.WithBackOff(backoff.NewConstantBackOff(readRetryPause)),
		backoff.WithMaxElapsedTime(readRetryTime))
	if err != nil {
		return cmp.Or(s.checkOpen(ctx), s.explain(backoff.AsRetryError(err).LastErr))
	}
	return nil
}

// readConn fetches no counts while the store is opening, or if it only reads.
func (s *Store) readConn(ctx context.Context) sqlstore.Conn {
	if s.writer == nil {
		return queryConn{ctx, s.readers}
	}
	return countingConn{ctx, s.readers, s.history.Load()}
}

// Write implements sqlstore.Database.
func (db database) Write(ctx context.Context, statement string, args ...any) error {
	args = byteaArgs(args)
	return db.store.write(ctx, func(batch *pgx.Batch) { batch.Queue(statement, args...) })
}

// Rows implements store.Store.
func (s *Store) Rows(ctx context.Context, name tick.WorldID, homes []int64) ([]store.Row, error) {
	const query = sqlstore.SelectRows + `
		WHERE world = (SELECT id FROM worlds WHERE kind = $1 AND key = $2)
		AND home = ANY ($3) ORDER BY home, block`
	return sqlstore.ReadAll(ctx, database{s}, sqlstore.RowColumns, query, name.Kind, name.Key, homes)
}

// Scan implements store.Store. It opens its own connection, so that a long scan does not take a
// reader away from the game.
func (s *Store) Scan(ctx context.Context, visit store.Visitor) error {
	const begin = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL enable_seqscan = on`
	if err := s.checkOpen(ctx); err != nil {
		return err
	}
	conn, err := s.dial(ctx)
	if err != nil {
		return s.explain(err)
	}
	defer closeConn(conn)
	if _, err := conn.Exec(ctx, begin); err != nil {
		return s.explain(err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c := scanConn{conn: queryConn{ctx, conn}, store: s, cancel: cancel}
	return s.ScanOn(c, visit, func() error { return s.checkOpen(ctx) })
}

// scanConn is the sqlstore.Conn of a scan. It names the database in the database's errors, and
// returns those of the visitor unchanged.
type scanConn struct {
	conn   queryConn
	store  *Store
	cancel context.CancelFunc
}

func (c scanConn) Query(query string, args, columns []any, visit func() error) error {
	var visitErr error
	err := c.conn.Query(query, args, columns, func() error {
		visitErr = visit()
		if visitErr != nil {
			c.cancel() // Otherwise pgx would read all the remaining rows before it returns.
		}
		return visitErr
	})
	return cmp.Or(visitErr, c.store.explain(err))
}

// characterData is the store's sqlstore.Shared.CharacterData.
const characterData = `CASE WHEN pieces = 0 THEN data ELSE data || ` + sqlstore.JoinedPieces + ` END`
