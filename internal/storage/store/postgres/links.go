package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

const insertLink = `INSERT INTO links VALUES ($1, $2) ON CONFLICT DO NOTHING`

// Linked implements store.Store.
func (s *Store) Linked(ctx context.Context, account string) (player string, err error) {
	return readOne(ctx, s, textField, `SELECT player FROM links WHERE account = $1`, []byte(account))
}

// LinkedTo implements store.Store.
func (s *Store) LinkedTo(ctx context.Context, player string) (account string, err error) {
	return readOne(ctx, s, textField, `SELECT account FROM links WHERE player = $1`, []byte(player))
}

const selectHeldLinks = `SELECT account, player FROM links JOIN characters USING (player)
	WHERE holder_kind <> '' AND holder_kind = $1 AND holder_key = $2 ORDER BY account`

// HeldLinks implements store.Store.
func (s *Store) HeldLinks(ctx context.Context, name tick.WorldID) ([]store.AccountLink, error) {
	return readAll(ctx, s, linkFields, selectHeldLinks, []byte(name.Kind), []byte(name.Key))
}

// Link implements store.Store.
func (s *Store) Link(ctx context.Context, account, player string) error {
	link := store.AccountLink{Account: account, Player: player}
	if err := link.Check(); err != nil {
		return err
	}
	var linked bool
	err := s.write(ctx, func(batch *pgx.Batch) {
		batch.Queue(insertLink, []byte(account), []byte(player))
		batch.Queue(`SELECT EXISTS (SELECT FROM links WHERE account = $1 AND player = $2)`, []byte(account), []byte(player)).
			QueryRow(func(row pgx.Row) error { return row.Scan(&linked) })
	})
	if err == nil && !linked {
		return link.Conflict()
	}
	return err
}
