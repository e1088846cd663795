package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

// Link implements store.Store.
func (s *Store) Link(ctx context.Context, account, player string) error {
	link := store.AccountLink{Account: account, Player: player}
	if err := link.Check(); err != nil {
		return err
	}
	var linked bool
	err := s.write(ctx, func(batch *pgx.Batch) {
		batch.Queue(sqlstore.InsertLink, []byte(account), []byte(player))
		batch.Queue(`SELECT EXISTS (SELECT FROM links WHERE account = $1 AND player = $2)`,
			[]byte(account), []byte(player)).QueryRow(into(&linked))
	})
	if err == nil && !linked {
		return link.Conflict()
	}
	return err
}
