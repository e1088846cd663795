package core

import (
	"context"
	"fmt"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/net/wire"
)

// Kick ends a player's seat, on whichever node has it, and reports whether they had one. It is also
// called after a ban has been stored.
func (c *Core) Kick(ctx context.Context, id, reason string) (bool, error) {
	player, err := c.playerOf(ctx, id)
	if err != nil {
		return false, err
	}
	return c.Cluster.Kick(ctx, player, reason, func() bool { return c.KickHere(player, reason) })
}

// KickHere is Kick for this node alone. The directory's lock is held.
func (c *Core) KickHere(player, reason string) (seated bool) {
	c.kicks.Add(1)
	if !c.Directory.Seated(player) {
		return false
	}
	unlock := func() { c.Directory.Do(func() { c.Directory.Unlock(player) }) }
	c.Directory.Lock(player, wire.NewGoodbye(wire.Kicked, reason), func() { c.Executor.Go(unlock) })
	return true
}

// Kicks counts the calls of KickHere, whether or not they found their player.
func (c *Core) Kicks() uint64 { return c.kicks.Load() }

// Announce sends a text to this node's clients in a world, or with the zero id to the clients of every
// node. It counts them.
func (c *Core) Announce(_ context.Context, to tick.WorldID, text string) (clients int, err error) {
	clients = c.AnnounceHere(to, text)
	if !to.IsZero() {
		return clients, nil
	}
	elsewhere, silentNodes := c.Cluster.AnnounceOnPeers(text)
	clients += elsewhere
	if silentNodes > 0 {
		err = fmt.Errorf("it was sent to %d clients, but %d of the nodes did not answer", clients, silentNodes)
	}
	return clients, err
}

// AnnounceHere is Announce for this node alone.
func (c *Core) AnnounceHere(to tick.WorldID, text string) (clients int) {
	message := wire.Marshal(&wire.Announcement{Text: text})
	var audience []session.Socket
	c.Directory.Do(func() { audience = c.Directory.Audience(to) })
	for _, socket := range audience {
		socket.Send(message)
	}
	return len(audience)
}

// Reopen lets a world that has failed too often run again. It reports false if it is sure that the
// world was not stopped, which it cannot be in a cluster, where each node counts failures by itself.
func (c *Core) Reopen(ctx context.Context, id tick.WorldID) (bool, error) {
	if err := c.Rooms.UnblockStart(ctx, id); err != nil {
		return false, err
	}
	c.Cluster.ReopenOnPeers(id)
	return c.ReopenHere(id) || c.Cluster.HasPeers(), nil
}

// ReopenHere lets a world that this node has stopped run again, and reports whether it had stopped it.
func (c *Core) ReopenHere(id tick.WorldID) (wasStopped bool) {
	c.Directory.Do(func() { wasStopped = c.Directory.Worlds.ClearFailures(id) })
	if wasStopped {
		c.Router.OpenForPosts(id)
	}
	return wasStopped
}
