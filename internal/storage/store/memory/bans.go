package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/storage/store"
)

func (m *memoryStore) Banned(ctx context.Context, player string) (ban store.Ban, err error) {
	err = m.read(ctx, func() { ban = m.bans[player] })
	return ban, err
}

func (m *memoryStore) Bans(ctx context.Context, limit int) (bans []store.Ban, err error) {
	err = m.read(ctx, func() { bans = slices.Collect(maps.Values(m.bans)) })
	slices.SortFunc(bans, func(a, b store.Ban) int {
		return cmp.Or(cmp.Compare(b.Since, a.Since), cmp.Compare(a.Player, b.Player))
	})
	return bans[:min(len(bans), limit)], err
}

func (m *memoryStore) Ban(ctx context.Context, ban store.Ban) error {
	if err := ban.Check(); err != nil {
		return err
	}
	return m.write(ctx, func() error {
		m.bans[ban.Player] = ban
		return nil
	})
}

func (m *memoryStore) Unban(ctx context.Context, player string) error {
	return m.write(ctx, func() error {
		delete(m.bans, player)
		return nil
	})
}
