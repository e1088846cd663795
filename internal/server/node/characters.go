package node

import (
	"cmp"
	"context"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/auth"
	"github.com/orrery/orrery/internal/server/players"
)

// Character reads a character from the store, after a save if a world holds it. It is nil if the player has none.
func (n *Node) Character(ctx context.Context, id string) (*tick.Character, error) {
	player, err := n.playerOf(ctx, id)
	if err == nil {
		err = n.flushHolder(ctx, player)
	}
	if err == nil && n.cluster != nil {
		err = n.cluster.flushElsewhere(ctx, player)
	}
	if err != nil {
		return nil, err
	}
	return n.archive.Character(ctx, player)
}

// playerOf returns the id that somebody plays as, which for a linked account is its guest's.
func (n *Node) playerOf(ctx context.Context, id string) (string, error) {
	var playing bool
	n.locked(func() { playing = n.directory.Playing(id) })
	if playing || !auth.IsAccount(id) { // So a kick needs no store, unless there may be a link.
		return id, nil
	}
	linked, err := n.config.Store.Linked(ctx, id)
	return cmp.Or(linked, id), err
}

func (n *Node) flushHolder(ctx context.Context, player string) error {
	if holder := n.holder(player); holder != nil && !holder.Kind.Unsaved {
		return roomOf(holder).keeper.flush(ctx)
	}
	return nil
}

// holder returns the world that has a player's character in memory, or nil.
func (n *Node) holder(player string) (w *players.World) {
	n.locked(func() { w, _ = n.directory.Holder(player) })
	return w
}

// Erase takes a player out of their world, if they are in one, and deletes their character. If ctx ends first, that
// goes on all the same.
func (n *Node) Erase(ctx context.Context, id string) error {
	player, err := n.playerOf(ctx, id)
	err = cmp.Or(ctx.Err(), err)
	if err != nil {
		return err
	}
	granted := make(chan struct{})
	var saving context.Context
	lock := func() {
		saving = n.writing()
		n.directory.Lock(player, wire.NewGoodbye(wire.Kicked, "this player's character has been erased"), func() { close(granted) })
	}
	if n.cluster == nil {
		n.locked(lock)
	} else if other, _, err := n.cluster.withSeat(ctx, player, lock); err != nil {
		return err
	} else if other != 0 {
		_, err := n.cluster.ask(ctx, other, call{Verb: eraseCharacter, Player: player})
		return err
	}
	return outlast(ctx, func() error {
		select {
		case <-granted:
		case <-saving.Done():
			return saving.Err()
		}
		defer n.locked(func() {
			if saving == n.writing() && n.directory.Seated(player) { // or else the seat went with the lease
				n.directory.Unlock(player)
			}
		})
		returned, err := n.archive.Erase(saving, player)
		n.dispatch(returned)
		return err
	})
}

// playing says yes when in doubt.
func (n *Node) playing(player string) bool {
	is, err := n.findPlaying(n.life, player)
	return is || err != nil
}

// findPlaying reports whether a player has a seat on any node.
func (n *Node) findPlaying(ctx context.Context, player string) (is bool, err error) {
	n.locked(func() { is = n.directory.Playing(player) })
	if is || n.cluster == nil {
		return is, nil
	}
	return n.cluster.playsElsewhere(ctx, player)
}
