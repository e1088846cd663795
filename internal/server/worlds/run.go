package worlds

import (
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/metrics"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/internal/storage/store"
)

// State is how far a run has got.
type State uint8

// A run is Loading, then Running, then Closing or Failed, and at last Ended or Moved. A run whose
// world turns out to be on another node goes from Loading to Elsewhere.
const (
	Loading   State = iota // It is being read from the store. Places in it can be reserved.
	Running                // It ticks, and takes players.
	Closing                // It takes nobody more, and its last tick or last save is under way.
	Failed                 // It has no more ticks, and starts again from the store.
	Ended                  // It will write nothing more.
	Moved                  // It has ended, and its world has been sent to another node.
	Elsewhere              // It only stands in for a world that another node runs.
)

// Run is one run of a world, from its loading to its last save. Its table's owner guards it, but its
// ID, Kind and Inbox never change once it has been opened.
type Run struct {
	ID    tick.WorldID
	Kind  *rules.Kind
	Inbox *scheduler.Inbox
	// Previous is the world's run before this one, if that had not ended when this one was opened.
	// Whoever runs this one takes it.
	Previous *Run
	// KeepOpen exempts the world from closing when it has been empty for its kind's Linger.
	KeepOpen bool
	// Sought marks a secret world that is not to be started here, but looked for on the other nodes.
	Sought bool
	// MustBeStored marks a secret world that is opened again from its save. If the game has closed it
	// meanwhile, it is not started anew.
	MustBeStored bool

	// Holder is the node that has the world, in the state Elsewhere.
	Holder store.NodeID
	// MovesTo is the node that the world goes to after its last save, or 0.
	MovesTo store.NodeID
	// Incoming is what an Unsaved world that has moved here starts from. Whoever runs it takes it.
	Incoming *tick.Handover
	// Outgoing is the encoded handover of an Unsaved world that moves away. It is set before the end.
	Outgoing []byte
	// These are the encoded checkpoints with which a world has moved here, and moves away. Either may
	// be nil. They are set and taken as Incoming and Outgoing are.
	IncomingCheckpoint, OutgoingCheckpoint []byte

	state      State
	players    int // It counts those with a reserved place, and those in their grace period.
	spectators int
	emptied    time.Time // When somebody last left, or else when it began to run.
	label      string
}

// State returns how far the run has got.
func (r *Run) State() State { return r.state }

// Accepting reports whether players may still be sent to the run.
func (r *Run) Accepting() bool { return r.state == Loading || r.Ready() }

// Ready reports whether a party that is bound for the run can go in now, or on to its holder.
func (r *Run) Ready() bool { return r.state == Running || r.state == Elsewhere }

// Taken counts the players' places that are taken, or else the spectators'.
func (r *Run) Taken(spectators bool) int { return *r.count(spectators) }

func (r *Run) count(spectators bool) *int {
	if spectators {
		return &r.spectators
	}
	return &r.players
}

// Census returns the table's part of a world's census.
func (r *Run) Census() metrics.WorldCensus {
	c := metrics.WorldCensus{
		Kind:       r.ID.Kind,
		Key:        r.ID.Key,
		Label:      r.label,
		State:      metrics.Closing,
		Players:    r.players,
		Spectators: r.spectators,
		Saved:      !r.Kind.Unsaved,
	}
	switch r.state {
	case Loading:
		c.State = metrics.Loading
	case Running:
		c.State = metrics.Running
	}
	return c
}
