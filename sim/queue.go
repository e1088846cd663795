package sim

import (
	"time"

	"github.com/orrery/orrery/internal/engine/ecs"
)

// Queue gathers players from any worlds into matches. Each match is a new world, which they all join in one tick.
type Queue struct {
	// Name is what [World.Enqueue] is given.
	Name string
	// Kind is the kind of world in which the matches are played.
	Kind string
	// Min and Max are the least and the most players in a match. Max is by default Min.
	Min, Max int
	// Wait is how long the oldest ticket waits for Max players, before Min will do.
	Wait time.Duration
	// Gap is how far apart two ratings in a match may be, and GapPerSecond how that widens as its oldest ticket waits. If
	// both are 0, ratings do not count.
	Gap, GapPerSecond float64
	// Match, if it is set, takes the place of the rules above but for Min and Max. It is given the tickets of all modes,
	// oldest first, a few times a second and outside any world, and returns the matches, each as indexes into them.
	Match func(tickets []Ticket) [][]int
}

// Ticket is what a party asks of a queue.
type Ticket struct {
	// Mode is up to 64 bytes. Only tickets of the same mode are matched, unless [Queue.Match] decides otherwise.
	Mode string
	// Rating is the party's skill, in the units of [Queue.Gap].
	Rating float64
	// Size and Waited are filled in for [Queue.Match].
	Size   int
	Waited time.Duration
}

// Queued is the component, which every game has as "queued", of a player who waits in a queue. Only they see it. It is
// for reading: use [World.Enqueue] and [World.Dequeue].
type Queued struct {
	// Queue, Mode and Rating are as they were given to Enqueue.
	Queue, Mode string
	Rating      float64
	// Since is when they began to wait.
	Since Time
	// Leader is the first of their party.
	Leader Entity
}

// Matched is the component, which every game has, of a player in the match that a queue sent them to.
type Matched struct {
	// Queue and Mode are those of their ticket.
	Queue, Mode string
	// Party is the same for those who queued together, and counts from 0.
	Party int
}

// LeaveQueue is the command "leaveQueue", which every game with a queue has. It takes the player's party out of theirs.
type LeaveQueue struct{}

// Enqueue puts a player, or a party that is to stay together, in a queue. They play on here meanwhile. The party is
// passed over while one of them is in their grace, and is taken out if one leaves. The error is fit to show to them.
func (w *World) Enqueue(queue string, ticket Ticket, party ...Entity) error {
	return w.core().Enqueue(queue, ticket.Mode, ticket.Rating, ids(party))
}

// Dequeue takes a player's party out of its queue, and reports whether it was in one. A match that was made in the same
// moment still goes ahead.
func (w *World) Dequeue(player Entity) bool { return w.core().Dequeue(ecs.ID(player)) }
