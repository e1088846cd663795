package node

import (
	"context"

	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
)

// Character reads a character from the store, after a save if a world holds it. It is nil if the player has none.
func (n *Node) Character(ctx context.Context, player string) (*tick.Character, error) {
	var holder *keeper
	n.mu.Lock()
	if held := n.claims[player]; held != nil && held.room != nil {
		holder = held.room.keeper
	}
	n.mu.Unlock()
	if holder != nil {
		if err := holder.flush(ctx); err != nil {
			return nil, err
		}
	}
	return n.archive.Character(ctx, player)
}

// Erase takes a player out of their world, if they are in one, and deletes their character.
func (n *Node) Erase(ctx context.Context, player string) error {
	held, err := n.claim(ctx, player, nil, wire.NewGoodbye(wire.Kicked, "this player's character has been erased"))
	if err != nil {
		return err
	}
	return outlast(ctx, func() error {
		defer n.release(held)
		return n.archive.Erase(n.saving, player)
	})
}
