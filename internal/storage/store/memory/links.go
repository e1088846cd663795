package memory

import (
	"context"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// links indexes each account link from both of its ends.
type links struct {
	players  map[string]string // This maps an account to its player.
	accounts map[string]string // This maps a player to their account.
}

func (l links) add(link store.AccountLink) (added bool) {
	if l.players[link.Account] != "" || l.accounts[link.Player] != "" {
		return false
	}
	l.players[link.Account] = link.Player
	l.accounts[link.Player] = link.Account
	return true
}

func (l links) remove(player string) {
	delete(l.players, l.accounts[player])
	delete(l.accounts, player)
}

func (m *memoryStore) Linked(ctx context.Context, account string) (player string, err error) {
	err = m.read(ctx, func() { player = m.links.players[account] })
	return player, err
}

func (m *memoryStore) LinkedTo(ctx context.Context, player string) (account string, err error) {
	err = m.read(ctx, func() { account = m.links.accounts[player] })
	return account, err
}

func (m *memoryStore) HeldLinks(ctx context.Context, name tick.WorldID) (held []store.AccountLink, err error) {
	err = m.read(ctx, func() {
		for _, account := range slices.Sorted(maps.Keys(m.links.players)) {
			player := m.links.players[account]
			if name.Kind != "" && m.characters[player].Holder == name {
				held = append(held, store.AccountLink{Account: account, Player: player})
			}
		}
	})
	return held, err
}

func (m *memoryStore) Link(ctx context.Context, account, player string) error {
	link := store.AccountLink{Account: account, Player: player}
	if err := link.Check(); err != nil {
		return err
	}
	return m.write(ctx, func() error {
		if m.links.add(link) || m.links.players[account] == player {
			return nil
		}
		return link.Conflict()
	})
}
