package core

import (
	"context"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/server/matchmaking"
	"github.com/orrery/orrery/internal/server/messaging"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/internal/storage/store"
)

// Cluster is all that a server does differently when it is one node of several. [Lone] implements it
// for a server that is alone, and package coordinator for a node of a cluster.
type Cluster interface {
	Membership
	Seats
	Operations

	// Each part of a server declares what it needs of the other nodes.
	players.Peers
	room.Cluster
	messaging.Peers
	matchmaking.Peers
}

// Membership is a server's belonging to its cluster, from its start to its shutdown.
type Membership interface {
	// Join comes first, before anything of the server runs. If it succeeds, Start must follow.
	Join(c *Core) error
	// Start comes once the server is ready to run. It opens the worlds that should be running.
	Start(hooks Hooks)
	// Sweep takes the passing of time. The directory's lock is held.
	Sweep(now time.Time)
	// Date returns the date that all nodes go by, given the machine's.
	Date(machine time.Time) time.Time
	// WriteContext ends when this node may no longer write its worlds and characters. The directory's
	// lock is held.
	WriteContext() context.Context
	// Unready returns why new players should be sent to another node, or nil.
	Unready() error
	// IsNodeOrigin reports whether a page's origin is that of a node.
	IsNodeOrigin(origin string) bool
	// PeerListings returns the worlds that the other nodes list.
	PeerListings() []worlds.Listing
	// Evacuate is the first step of a shutdown. It moves what it can to the other nodes.
	Evacuate(ctx context.Context)
	// Leave comes once the shutdown has written all that it will.
	Leave(ctx context.Context)
}

// Hooks are what a cluster needs of the parts around the core.
type Hooks struct {
	// DropClients ends every connection.
	DropClients func(goodbye *wire.Goodbye)
	// RewindOutbox has the durable events after a Seq looked at again.
	RewindOutbox func(ctx context.Context, after int64)
}

// Seats is the finding and claiming of players' seats. Only the node that has a player's seat may load
// or write their character.
type Seats interface {
	// WithSeat calls use inside Directory.Do, if a player's seat is this node's or can be made so.
	// Otherwise it returns what to tell the player's client.
	WithSeat(ctx context.Context, player string, use func()) *wire.Goodbye
	// LockAccount keeps all logins of an account on this node, until release is called. If another node
	// has them, it returns what to tell the client.
	LockAccount(ctx context.Context, account string) (release func(), elsewhere *wire.Goodbye)
	// NodeURLs returns the addresses that a client may try if this node goes.
	NodeURLs() []string
	// PlaysElsewhere reports whether another node has a player's seat.
	PlaysElsewhere(ctx context.Context, player string) (bool, error)
	// RunsElsewhere reports whether another node has a world. It says no if it cannot tell.
	RunsElsewhere(id tick.WorldID) bool
	// RecallRetained makes sure that a login can find the match or private world with a key, if that
	// is not running but the store has retained it.
	RecallRetained(ctx context.Context, key string)
	// SendToNewerBuild returns the goodbye for a client whose character this build cannot read, or nil
	// if no node would do better.
	SendToNewerBuild() *wire.Goodbye
	// ReleaseSeat lets another node try a seat that could not be loaded. The directory's lock is held.
	ReleaseSeat(player string)
	// SaveElsewhere has the world that holds a player's character save, if that is on another node.
	SaveElsewhere(ctx context.Context, player string) error
	// Erase calls lockHere as WithSeat would, or else has the node with the seat erase the character.
	Erase(ctx context.Context, player string, lockHere func()) (erasedElsewhere bool, err error)
	// ForgetOnPeers has the other nodes take an erased player out of what they keep in memory.
	ForgetOnPeers(player string)
	// Kick calls kickHere as WithSeat would, or else has the node with the seat kick the player. It
	// reports whether the player had a seat.
	Kick(ctx context.Context, player, reason string, kickHere func() bool) (bool, error)
}

// Operations is what an operator can see of the other nodes, and do to them.
type Operations interface {
	// Nodes lists the cluster's nodes. The result is never nil.
	Nodes() []NodeStatus
	// PeerWorlds returns this node's id, and what each other node that answers lists for the console.
	PeerWorlds(query console.WorldsQuery) (self int64, others map[int64]console.Worlds)
	// AnnounceOnPeers sends a text to the other nodes' clients. It counts those, and the nodes that did
	// not answer.
	AnnounceOnPeers(text string) (clients, silentNodes int)
	// ReopenOnPeers lets a stopped world run again on the other nodes.
	ReopenOnPeers(id tick.WorldID)
	// Move moves a world from whichever node has it to another, or with 0 to the least loaded.
	Move(ctx context.Context, id tick.WorldID, to store.NodeID) error
	// Drain moves every world of this node to the others, and counts them. The node then takes no more
	// until it is started again. If a world must stay, the error says why, and the node goes on as before.
	Drain(ctx context.Context) (moved int, err error)
}

// NodeStatus is one node, as the console shows it.
type NodeStatus struct {
	ID      store.NodeID `json:"id"`
	URL     string       `json:"url"`
	Self    bool         `json:"self"`
	State   string       `json:"state"` // It is "serving", "draining" or "silent".
	Worlds  int          `json:"worlds"`
	Players int          `json:"players"`
}
