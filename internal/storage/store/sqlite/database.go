package sqlite

import (
	"context"
	"encoding/json"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

// database runs the queries and statements of package sqlstore on a Store's connections.
type database struct{ store *Store }

// Read implements sqlstore.Database. It waits for an idle reader.
func (db database) Read(ctx context.Context, f func(sqlstore.Conn) error) error {
	s := db.store
	if err := s.checkOpen(ctx); err != nil {
		return err
	}
	select {
	case c := <-s.readers:
		defer func() { s.readers <- c }()
		return s.explain(f(c))
	case <-ctx.Done():
		return ctx.Err()
	case <-s.closing:
		return store.ErrClosed
	}
}

// Write implements sqlstore.Database.
func (db database) Write(ctx context.Context, statement string, args ...any) error {
	return db.store.write(ctx, func(c *conn) error { return c.exec(statement, args...) })
}

// characterData is the store's sqlstore.Shared.CharacterData. SQLite joins blobs as if they were text,
// but keeps every byte.
const characterData = `CASE WHEN pieces = 0 THEN data ELSE CAST(data || ` + sqlstore.JoinedPieces + ` AS BLOB) END`

// selectHomes takes the homes as one JSON array, so that one statement serves any number of them.
const selectHomes = sqlstore.SelectRows + `
	WHERE world = (SELECT id FROM worlds WHERE kind = $1 AND key = $2)
	AND home IN (SELECT value FROM json_each($3)) ORDER BY home, block`

// Rows implements store.Store.
func (s *Store) Rows(ctx context.Context, name tick.WorldID, homes []int64) ([]store.Row, error) {
	list, err := json.Marshal(homes)
	if err != nil {
		return nil, err
	}
	return sqlstore.ReadAll(ctx, database{s}, sqlstore.RowColumns, selectHomes,
		name.Kind, name.Key, string(list))
}

// Scan implements store.Store. It opens its own connection, so that a long scan does not take a
// reader away from the game.
func (s *Store) Scan(ctx context.Context, visit store.Visitor) error {
	if err := s.checkOpen(ctx); err != nil {
		return err
	}
	c, err := connect(s.path, readSettings)
	if err != nil {
		return s.explain(err)
	}
	defer c.close()
	return s.explainUnlessCallers(c.transact("BEGIN", func() error {
		return s.ScanOn(c, visit, func() error { return s.checkOpen(ctx) })
	}))
}
