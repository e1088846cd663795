package store

import (
	"context"
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
)

// ErrEvicted means that a node is no longer in its cluster. It is a conflict, since trying again cannot mend it.
var ErrEvicted = fmt.Errorf("this node has lost its lease: %w", ErrConflict)

// Registry is what the nodes of a cluster share beside their saves: who they are, and which of them has each world and
// each seat. It stores no time. Any goroutine may use it.
type Registry interface {
	// Register adds a node. From then on this store's commits are that node's, and fail with ErrEvicted once it has
	// been expelled, or with ErrConflict if they change a world that it has not claimed.
	Register(ctx context.Context, url string) (NodeID, error)
	// Renew counts a beat of a node's, and returns all nodes, in order of id.
	Renew(ctx context.Context, id NodeID, status Status) ([]Node, error)
	// Nodes returns all nodes, in order of id.
	Nodes(ctx context.Context) ([]Node, error)
	// Evict removes a node unless it has beaten since, and does not wait for it. Once that has returned, none of the
	// node's writes can be applied. Its seats are free, and its worlds of which anything is stored are orphans.
	Evict(ctx context.Context, node Node) error
	// Date reads the clock by which all nodes go. No lease depends on it.
	Date(ctx context.Context) (time.Time, error)
	// Secret returns what names the cluster and signs its calls. It is in no export, and a copy of the database has another.
	Secret(ctx context.Context) ([]byte, error)
	// URLs returns the address of every node that there has been.
	URLs(ctx context.Context) ([]string, error)

	// Exchange carries out a batch whole or not at all, and then fetches the node's mail. After an error it must be
	// called again with the same batch, which is not carried out twice.
	Exchange(ctx context.Context, id NodeID, batch Batch) ([]Outcome, []Mail, error)
	// Orphans returns up to limit of the worlds whose node has been expelled, and that none has claimed since.
	Orphans(ctx context.Context, limit int) ([]ClaimKey, error)
	// Claimed returns the worlds that a node has, whichever it is.
	Claimed(ctx context.Context) ([]ClaimKey, error)
	// NewPosts returns who has been sent posts since the call that returned mark, and maybe some from before. It
	// leaves out other nodes' worlds, and players whose seat is not this node's. With a mark of 0 it returns only a mark.
	NewPosts(ctx context.Context, id NodeID, mark uint64) (news []News, next uint64, err error)
	// Contents visits the data of all a world's rows, and of the characters that it holds.
	Contents(ctx context.Context, name tick.WorldID, visit func(data []byte) error) error
}

// Member is one node's connection to the database of a cluster.
type Member interface {
	Store
	Registry
}

// NodeID names one membership of a cluster, and is never used twice. 0 is no node.
type NodeID int64

// Node is a member of a cluster.
type Node struct {
	ID   NodeID
	URL  string
	Beat int64 // counts its renewals
	Status
}

// Status is what a node says of itself.
type Status struct {
	Draining         bool
	Worlds, Players  int
	SchemaMismatches int // the stored shapes that its build cannot read
}

// ClaimKey is what can be claimed: a world, or with no Kind the seat of the player whose id is Key.
type ClaimKey = tick.WorldID

// Batch is a node's orders.
type Batch struct {
	Number int64 // rises with each batch that has orders
	Ops    []ClaimOp
	Read   []int64 // the mail that is to be deleted
}

// ClaimOp is one step of a batch. Those of one name are carried out in order.
type ClaimOp struct {
	Verb Verb
	Name ClaimKey
	// To is a node. The one that gives the order takes its place if it is gone, or if Eager is set and it is draining.
	To     NodeID
	Eager  bool
	Letter []byte
}

// Verb is what an order does.
type Verb uint8

// The verbs, with the node in their outcome.
const (
	Claim   Verb = iota // gives Name to To, unless a node has it: whoever has it then
	Seek                // whoever has Name
	Release             // frees Name, if it is this node's: none
	Give                // passes Name to To, if it is this node's: whom it went to
	Send                // puts Letter in To's mail: whom it went to
	SeekKey             // whoever has a world of any kind with Name's key
)

// Outcome is what came of an order.
type Outcome struct {
	Node NodeID
	Made bool // a Claim found it free
}

// Mail is a letter, or else says that its node has been given Name. It comes until it has been read.
type Mail struct {
	ID     int64
	From   NodeID
	Name   ClaimKey
	Letter []byte
}

// News says that an address has posts, from Seq on.
type News struct {
	To  tick.Address
	Seq int64
}
