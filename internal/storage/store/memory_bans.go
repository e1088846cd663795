package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

func (m *memory) Banned(ctx context.Context, player string) (ban Ban, err error) {
	err = m.read(ctx, func() { ban = m.bans[player] })
	return ban, err
}

func (m *memory) Bans(ctx context.Context, limit int) (bans []Ban, err error) {
	err = m.read(ctx, func() { bans = slices.Collect(maps.Values(m.bans)) })
	slices.SortFunc(bans, func(a, b Ban) int { return cmp.Or(cmp.Compare(b.Since, a.Since), cmp.Compare(a.Player, b.Player)) })
	return bans[:min(len(bans), limit)], err
}

func (m *memory) Ban(ctx context.Context, ban Ban) error {
	if err := ban.Check(); err != nil {
		return err
	}
	return m.write(ctx, func() error {
		m.bans[ban.Player] = ban
		return nil
	})
}

func (m *memory) Unban(ctx context.Context, player string) error {
	return m.write(ctx, func() error {
		delete(m.bans, player)
		return nil
	})
}

func (f memoryFiller) AddBan(b Ban) (bool, error) {
	_, taken := f.bans[b.Player]
	f.bans[b.Player] = b
	return !taken, nil
}
