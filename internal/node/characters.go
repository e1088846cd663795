package node

import (
	"context"

	"github.com/orrery/orrery/internal/seat"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
)

// Character reads a character from the store, after a save if a world holds it. It is nil if the player has none.
func (n *Node) Character(ctx context.Context, player string) (*tick.Character, error) {
	if holder := n.holder(player); holder != nil && !holder.Kind.Unsaved {
		if err := roomOf(holder).keeper.flush(ctx); err != nil {
			return nil, err
		}
	}
	return n.archive.Character(ctx, player)
}

// holder returns the world that has a player's character in memory, or nil.
func (n *Node) holder(player string) (w *seat.World) {
	n.locked(func() { w, _ = n.directory.Holder(player) })
	return w
}

// Erase takes a player out of their world, if they are in one, and deletes their character. If ctx ends first, that
// goes on all the same.
func (n *Node) Erase(ctx context.Context, player string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	granted := make(chan struct{})
	n.locked(func() {
		n.directory.Lock(player, wire.NewGoodbye(wire.Kicked, "this player's character has been erased"), func() { close(granted) })
	})
	return outlast(ctx, func() error {
		select {
		case <-granted:
		case <-n.saving.Done():
			return n.saving.Err()
		}
		defer n.locked(func() { n.directory.Unlock(player) })
		return n.archive.Erase(n.saving, player)
	})
}

func (n *Node) playing(player string) (is bool) {
	n.locked(func() { is = n.directory.Playing(player) })
	return is
}
