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
	// Min and Max are the least and the most players in a match. The default for Max is Min.
	Min, Max int
	// Wait is how long the oldest ticket waits for Max players. After that, Min players are enough.
	Wait time.Duration
	// Gap is how far apart two ratings in a match may be. It grows by GapPerSecond for each second
	// that the match's oldest ticket has waited. If both are 0, ratings are ignored.
	Gap, GapPerSecond float64
	// Match, if it is set, replaces Wait, Gap and GapPerSecond with the game's own matchmaker. Min
	// and Max still apply. It is called a few times a second, outside any world, with the tickets
	// of all modes, oldest first. It returns the matches, each as a list of indexes into tickets.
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

// Queued is the component of a player who waits in a queue. Every game has it, as "queued", and
// only that player sees it. Do not write to it: use [World.Enqueue] and [World.Dequeue].
type Queued struct {
	// Queue, Mode and Rating are as they were given to Enqueue.
	Queue, Mode string
	Rating      float64
	// Since is when they began to wait.
	Since Time
	// Leader is the first of their party.
	Leader Entity
}

// Matched is the component of a player who is in a match that a queue has made. Every game has it.
type Matched struct {
	// Queue and Mode are those of their ticket.
	Queue, Mode string
	// Party is the same for those who queued together, and counts from 0.
	Party int
}

// LeaveQueue is the command that takes a player's party out of its queue. Every game with a queue
// has it, as "leaveQueue".
type LeaveQueue struct{}

// Enqueue puts a player, or a party that is to stay together, in a queue. They keep playing here
// while they wait. The party is not matched while one of them is disconnected, and is taken out of
// the queue if one of them leaves. The error can be shown to the players.
func (w *World) Enqueue(queue string, ticket Ticket, party ...Entity) error {
	return w.core().Enqueue(queue, ticket.Mode, ticket.Rating, engineIDs(party))
}

// Dequeue takes a player's party out of its queue, and reports whether it was in one. A match that was made in the same
// moment still goes ahead.
func (w *World) Dequeue(player Entity) bool { return w.core().Dequeue(ecs.ID(player)) }
