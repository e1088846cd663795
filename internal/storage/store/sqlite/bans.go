package sqlite

import (
	"context"

	"github.com/orrery/orrery/internal/storage/store"
)

const (
	selectBans = `SELECT player, reason, since, until FROM bans `
	insertBan  = `INSERT INTO bans (player, reason, since, until) VALUES ($1, $2, $3, $4) `
)

func banFields(b *store.Ban) []any { return []any{&b.Player, &b.Reason, &b.Since, &b.Until} }

// Banned implements store.Store.
func (s *Store) Banned(ctx context.Context, player string) (store.Ban, error) {
	return readOne(ctx, s, banFields, selectBans+`WHERE player = $1`, player)
}

// Bans implements store.Store.
func (s *Store) Bans(ctx context.Context, limit int) ([]store.Ban, error) {
	return readAll(ctx, s, banFields, selectBans+`ORDER BY since DESC, player LIMIT $1`, limit)
}

// Ban implements store.Store.
func (s *Store) Ban(ctx context.Context, b store.Ban) error {
	if err := b.Check(); err != nil {
		return err
	}
	return s.write(ctx, func(c *conn) error {
		return c.exec(insertBan+`ON CONFLICT (player) DO UPDATE SET reason = excluded.reason, since = excluded.since, until = excluded.until`,
			b.Player, b.Reason, b.Since, b.Until)
	})
}

// Unban implements store.Store.
func (s *Store) Unban(ctx context.Context, player string) error {
	return s.write(ctx, func(c *conn) error { return c.exec(`DELETE FROM bans WHERE player = $1`, player) })
}

func (f *filler) AddBan(b store.Ban) (bool, error) {
	return f.conn.changed(insertBan+`ON CONFLICT DO NOTHING`, b.Player, b.Reason, b.Since, b.Until)
}
