package sqlite

import (
	"context"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

// Link implements store.Store.
func (s *Store) Link(ctx context.Context, account, player string) error {
	link := store.AccountLink{Account: account, Player: player}
	if err := link.Check(); err != nil {
		return err
	}
	return s.write(ctx, func(c *conn) error {
		added, err := c.changed(sqlstore.InsertLink, account, player)
		if added || err != nil {
			return err
		}
		linked, err := sqlstore.One(c, sqlstore.Scalar[string], sqlstore.SelectLinkedPlayer, account)
		if linked == player || err != nil {
			return err
		}
		return link.Conflict()
	})
}
