package store

import (
	"context"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
)

// Registry is what the nodes of a cluster share apart from their saves: the list of nodes, and
// which node has claimed each world and each player's seat. It stores no timestamps. Any goroutine
// may use it.
type Registry interface {
	// Register adds a node. From then on this store commits as that node. Its commits fail with
	// ErrEvicted once the node has been evicted, and with ErrConflict if they change a world that
	// the node has not claimed.
	Register(ctx context.Context, url string) (NodeID, error)
	// Renew records a node's heartbeat and status, and returns all nodes in order of id.
	Renew(ctx context.Context, id NodeID, status Status) ([]Node, error)
	// Nodes returns all nodes, in order of id.
	Nodes(ctx context.Context) ([]Node, error)
	// Evict removes a node, unless its Beat has risen above the one given. It does not wait for
	// that node. Once Evict has returned, none of the node's writes can be applied. Its seats
	// become free, and those of its worlds that have anything stored become orphans.
	Evict(ctx context.Context, node Node) error
	// Date reads the database's clock, which all nodes share. No lease depends on it.
	Date(ctx context.Context) (time.Time, error)
	// Secret returns the value that identifies the cluster and signs the calls between its nodes.
	// It is not exported, and a copy of the database has a different one.
	Secret(ctx context.Context) ([]byte, error)
	// URLs returns the address of every node that has ever registered.
	URLs(ctx context.Context) ([]string, error)

	// Exchange applies a batch whole or not at all, and then fetches the node's mail. After an
	// error it must be called again with the same batch, which is never applied twice.
	Exchange(ctx context.Context, id NodeID, batch Batch) ([]Outcome, []Mail, error)
	// Orphans returns up to limit worlds whose node was evicted, and that no node has claimed
	// since.
	Orphans(ctx context.Context, limit int) ([]ClaimKey, error)
	// Claimed returns the worlds that any node has claimed.
	Claimed(ctx context.Context) ([]ClaimKey, error)
	// NewPosts returns the addresses that have been sent posts since the call that returned mark.
	// It may repeat earlier ones. It leaves out other nodes' worlds, and players whose seat is not
	// on this node. If mark is 0, it returns only the next mark.
	NewPosts(ctx context.Context, id NodeID, mark uint64) (news []News, next uint64, err error)
	// Contents visits the data of all a world's rows, and of the characters that the world holds.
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
	Beat int64 // Beat counts the node's heartbeats.
	Status
}

// Status is what a node reports about itself with each heartbeat.
type Status struct {
	Draining         bool
	Worlds, Players  int
	SchemaMismatches int // This counts the stored shapes that the node's build cannot read.
}

// ClaimKey names what a node can claim. That is a world, or, if Kind is empty, the seat of the
// player whose id is Key.
type ClaimKey = tick.WorldID

// Batch is what a node asks for in one Exchange.
type Batch struct {
	Number int64 // The number rises with each batch that has Ops, so that a retry is recognised.
	Ops    []ClaimOp
	Read   []int64 // These are the ids of the mail that has been read, and can be deleted.
}

// ClaimOp is one operation of a batch. Operations with the same Name are applied in order.
type ClaimOp struct {
	Verb Verb
	Name ClaimKey
	// To is the node that receives the claim or the letter. The calling node receives it instead if
	// To is gone, or if Eager is set and To is draining.
	To     NodeID
	Eager  bool
	Letter []byte
}

// Verb says what a ClaimOp does.
type Verb uint8

// These are the verbs.
const (
	// Claim gives Name to To, unless a node already has it. The outcome is the node that has it
	// now.
	Claim Verb = iota
	// Seek changes nothing. The outcome is the node that has Name.
	Seek
	// Release frees Name, if the calling node has it. The outcome is no node.
	Release
	// Give passes Name to To, if the calling node has it. The outcome is the node that it went to.
	Give
	// Send puts Letter in the mail of To. The outcome is the node that it went to.
	Send
	// SeekKey changes nothing. The outcome is a node that has a world of any kind with Name's key.
	SeekKey
)

// Outcome is the result of one ClaimOp.
type Outcome struct {
	Node NodeID
	Made bool // Made is set if a Claim found the name free.
}

// Mail is a message to a node. It carries a Letter, or else tells the node that it has been given
// Name. Every Exchange returns it until a batch lists it as Read.
type Mail struct {
	ID     int64
	From   NodeID
	Name   ClaimKey
	Letter []byte
}

// News says that an address has new posts. Seq is that of the first.
type News struct {
	To  tick.Address
	Seq int64
}
