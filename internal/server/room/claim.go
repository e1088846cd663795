package room

import (
	"context"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/repository"
)

// Cluster is what rooms need of a cluster.
type Cluster interface {
	// HasPeers reports whether other nodes share the store.
	HasPeers() bool
	// NewClaim is called as a room is made, with the directory's lock held.
	NewClaim(r *Room) Claim
}

// Claim is one room's right to run its world on this node.
type Claim interface {
	// Context ends when the room may no longer write to the store.
	Context() context.Context
	// Acquire waits to learn whether the world is to run here. If not, it has ended the room.
	Acquire() bool
	// PassOn gives a world that this build cannot read to a node that may do better, and ends the room.
	// It reports false if there is no such node.
	PassOn() bool
	// LoadHeld reads the characters that the world holds, by player.
	LoadHeld(saves *repository.WorldSaves) (map[string]*tick.Character, error)
	// DropForeign deletes from those the characters that another node may have written since they were
	// read. The directory's lock is held.
	DropForeign(held map[string]*tick.Character)
	// AwaitMove waits until a world may be sent to another node, with that many bytes in its letter.
	// It returns false if that takes longer than the limit.
	AwaitMove(bytes int, limit time.Duration) bool
	// Release follows the room's end. The directory's lock is held.
	Release(how players.Ending)
}
