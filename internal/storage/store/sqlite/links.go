package sqlite

import (
	"context"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

const selectLinked = `SELECT player FROM links WHERE account = $1`

// Linked implements store.Store.
func (s *Store) Linked(ctx context.Context, account string) (player string, err error) {
	return readOne(ctx, s, scalar[string], selectLinked, account)
}

// LinkedTo implements store.Store.
func (s *Store) LinkedTo(ctx context.Context, player string) (account string, err error) {
	return readOne(ctx, s, scalar[string], `SELECT account FROM links WHERE player = $1`, player)
}

const selectHeldLinks = `SELECT account, player FROM links JOIN characters USING (player)
	WHERE holder_kind <> '' AND holder_kind = $1 AND holder_key = $2 ORDER BY account`

// HeldLinks implements store.Store.
func (s *Store) HeldLinks(ctx context.Context, name tick.WorldID) ([]store.AccountLink, error) {
	return readAll(ctx, s, linkFields, selectHeldLinks, name.Kind, name.Key)
}

// Link implements store.Store.
func (s *Store) Link(ctx context.Context, account, player string) error {
	link := store.AccountLink{Account: account, Player: player}
	if err := link.Check(); err != nil {
		return err
	}
	return s.write(ctx, func(c *conn) error {
		if added, err := c.addLink(link); added || err != nil {
			return err
		}
		if linked, err := one(c, scalar[string], selectLinked, account); linked == player || err != nil {
			return err
		}
		return link.Conflict()
	})
}

func (c *conn) addLink(l store.AccountLink) (added bool, err error) {
	return c.changed(`INSERT INTO links (account, player) VALUES ($1, $2) ON CONFLICT DO NOTHING`, l.Account, l.Player)
}
