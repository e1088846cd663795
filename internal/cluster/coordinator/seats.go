package coordinator

import (
	"context"
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/cluster/claims"
	"github.com/orrery/orrery/internal/cluster/lease"
	"github.com/orrery/orrery/internal/cluster/rpc"
	"github.com/orrery/orrery/internal/net/wire"
)

// This file implements core.Seats.

// WithSeat claims a player's seat for this node, or says where their client is to go.
func (c *Coordinator) WithSeat(ctx context.Context, player string, use func()) *wire.Goodbye {
	return c.placer.WithSeat(ctx, player, use)
}

// LockAccount keeps all logins of an account on this node.
func (c *Coordinator) LockAccount(ctx context.Context, account string) (func(), *wire.Goodbye) {
	return c.placer.LockAccount(ctx, account)
}

// ReleaseSeat lets another node try a seat that could not be loaded.
func (c *Coordinator) ReleaseSeat(player string) { c.placer.ReleaseSeat(player) }

// SendToNewerBuild returns the goodbye that sends a client to a node that can read more, or nil.
func (c *Coordinator) SendToNewerBuild() *wire.Goodbye { return c.migrator.SendToNewerBuild() }

// NodeURLs returns the other nodes' addresses, and last this node's own.
func (c *Coordinator) NodeURLs() []string { return append(c.placer.PeerURLs(), c.config.Advertise) }

// PlaysElsewhere reports whether another node has a player's seat.
func (c *Coordinator) PlaysElsewhere(ctx context.Context, player string) (bool, error) {
	at, err := c.placer.Seek(ctx, claims.Seat(player))
	return at.Other != 0, err
}

// SaveElsewhere has the world save that holds a player's character, if that is on another node.
func (c *Coordinator) SaveElsewhere(ctx context.Context, player string) error {
	at, err := c.placer.Seek(ctx, claims.Seat(player))
	if at.Other != 0 {
		_, err = c.rpc.Ask(ctx, at.Other, rpc.Call{Verb: rpc.SaveCharacter, Player: player})
	}
	return err
}

// forgetTime is how long an erasure waits for the other nodes.
const forgetTime = 2 * time.Second

// ForgetOnPeers has the other nodes take an erased player out of what they keep in memory, and out of
// their journals. A node that is slow to answer goes on by itself.
func (c *Coordinator) ForgetOnPeers(player string) {
	c.askPeers(forgetTime, rpc.Call{Verb: rpc.ForgetPlayer, Player: player})
}

// Erase claims a player's seat and calls lockHere, or else has the node with the seat erase the character.
func (c *Coordinator) Erase(ctx context.Context, player string, lockHere func()) (elsewhere bool, err error) {
	other, err := c.placer.ClaimSeat(ctx, player, lockHere)
	if other.ID == 0 {
		return false, err
	}
	_, err = c.rpc.Ask(ctx, other.ID, rpc.Call{Verb: rpc.EraseCharacter, Player: player})
	return true, err
}

// Kick ends a player's seat on whichever node has it. A seat that no node has is claimed, so that a login
// which has missed a ban is sent here, and looks for it again.
func (c *Coordinator) Kick(ctx context.Context, player, reason string, kickHere func() bool) (seated bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, lease.CallTime)
	defer cancel()
	other, err := c.placer.ClaimSeat(ctx, player, func() { seated = kickHere() })
	if other.ID == 0 {
		return seated, err
	}
	answer, err := c.rpc.Ask(ctx, other.ID, rpc.Call{Verb: rpc.KickPlayer, Player: player, Text: reason})
	if err != nil {
		err = fmt.Errorf("the player is on node %d, and has not been kicked: %w", other.ID, err)
	}
	return answer.Count > 0, err
}
