package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/orrery/orrery/internal/storage/store"
)

const (
	selectBans = `SELECT player, reason, since, until FROM bans `
	insertBan  = `INSERT INTO bans VALUES ($1, $2, $3, $4) `
)

func banFields(b *store.Ban) []any {
	return []any{text(&b.Player), text(&b.Reason), &b.Since, &b.Until}
}

func banArguments(b store.Ban) []any {
	return []any{[]byte(b.Player), []byte(b.Reason), b.Since, b.Until}
}

// Banned implements store.Store.
func (s *Store) Banned(ctx context.Context, player string) (store.Ban, error) {
	return readOne(ctx, s, banFields, selectBans+`WHERE player = $1`, []byte(player))
}

// Bans implements store.Store.
func (s *Store) Bans(ctx context.Context, limit int) ([]store.Ban, error) {
	return readAll(ctx, s, banFields, selectBans+`ORDER BY since DESC, player LIMIT $1`, max(limit, 0))
}

// Ban implements store.Store.
func (s *Store) Ban(ctx context.Context, b store.Ban) error {
	if err := b.Check(); err != nil {
		return err
	}
	return s.write(ctx, func(batch *pgx.Batch) {
		batch.Queue(insertBan+`ON CONFLICT (player) DO UPDATE SET reason = excluded.reason, since = excluded.since, until = excluded.until`, banArguments(b)...)
	})
}

// Unban implements store.Store.
func (s *Store) Unban(ctx context.Context, player string) error {
	return s.write(ctx, func(batch *pgx.Batch) { batch.Queue(`DELETE FROM bans WHERE player = $1`, []byte(player)) })
}

func (f *filler) AddBan(b store.Ban) (bool, error) {
	return f.add(fmt.Sprintf("a ban of %q", b.Player), len(b.Reason), insertBan+`ON CONFLICT DO NOTHING`, banArguments(b)...)
}
