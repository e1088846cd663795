package core

import (
	"cmp"
	"context"
	"errors"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/auth"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/server/wait"
)

// Character reads a character from the store, after a save if a world holds it. It is nil if the
// player has none.
func (c *Core) Character(ctx context.Context, id string) (*tick.Character, error) {
	player, err := c.playerOf(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := c.SaveHolder(ctx, player); err != nil {
		return nil, err
	}
	if err := c.Cluster.SaveElsewhere(ctx, player); err != nil {
		return nil, err
	}
	return c.Repository.Character(ctx, player)
}

// playerOf returns the id that somebody plays as, which for a linked account is its guest's. It needs
// the store only if there may be such a link.
func (c *Core) playerOf(ctx context.Context, id string) (string, error) {
	if !auth.IsAccount(id) || c.playsHere(id) {
		return id, nil
	}
	linked, err := c.Store.Linked(ctx, id)
	return cmp.Or(linked, id), err
}

// SaveHolder has the world save that holds a player's character, if that is on this node.
func (c *Core) SaveHolder(ctx context.Context, player string) error {
	var holder *room.Room
	c.Directory.Do(func() {
		run, _ := c.Directory.Holder(player)
		holder = c.Rooms.Of(run)
	})
	if holder == nil {
		return nil
	}
	return holder.Save(ctx)
}

func (c *Core) playsHere(player string) (playing bool) {
	c.Directory.Do(func() { playing = c.Directory.Playing(player) })
	return playing
}

// Playing reports whether a player has a seat on any node.
func (c *Core) Playing(ctx context.Context, player string) (bool, error) {
	if c.playsHere(player) {
		return true, nil
	}
	return c.Cluster.PlaysElsewhere(ctx, player)
}

// Erase takes a player out of their world, if they are in one, and deletes their character. If ctx
// ends first, that goes on all the same.
func (c *Core) Erase(ctx context.Context, id string) error {
	player, err := c.playerOf(ctx, id)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	granted := make(chan struct{})
	var writing context.Context
	erasedElsewhere, err := c.Cluster.Erase(ctx, player, func() {
		writing = c.Cluster.WriteContext()
		goodbye := wire.NewGoodbye(wire.Kicked, "this player's character has been erased")
		c.Directory.Lock(player, goodbye, func() { close(granted) })
	})
	if erasedElsewhere || err != nil {
		return err
	}
	return wait.Detached(ctx, func() error {
		select {
		case <-granted:
			return c.eraseLocked(writing, player)
		case <-writing.Done():
			return writing.Err()
		}
	})
}

// eraseLocked deletes the character of a player whose seat is locked, and unlocks it.
func (c *Core) eraseLocked(writing context.Context, player string) error {
	sent, err := c.Repository.Erase(writing, player)
	c.Router.Dispatch(sent)
	c.Rooms.Forget(player)
	c.Cluster.ForgetOnPeers(player)
	if err == nil {
		err = errors.Join(c.Rooms.ForgetInJournals(writing, player), c.Repository.ScrubJournals(writing))
	}
	c.Directory.Do(func() {
		// After a lapse of the lease, the seat that was locked is gone, and another may have its place.
		if writing == c.Cluster.WriteContext() {
			c.Directory.Unlock(player)
		}
	})
	return err
}
