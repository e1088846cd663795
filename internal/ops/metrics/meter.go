// Package metrics counts what a server does, cheaply enough to be used in every tick. Each world
// counts in plain numbers of its own, and adds them to its kind's atomic counters once a second. So
// no lock is taken, and the shared counters do not grow with the number of worlds.
package metrics

import (
	"sync/atomic"
	"time"
)

// Server is all that has been counted since the start.
type Server struct {
	Kinds          []*Kind
	Sent, Received atomic.Int64 // The bytes of messages to and from clients.
}

// Kind is the sum over all worlds of a kind.
type Kind struct {
	Name     string
	TickRate int
	Code     []string       // The names of the kind's systems and handlers.
	Spent    []atomic.Int64 // The nanoseconds spent in each entry of Code.

	Ticks, Saves Histogram
	Late         atomic.Int64 // The ticks that ended after the next was due.
	Lost         atomic.Int64 // The nanoseconds of world time that late worlds gave up.
	Acts         atomic.Int64 // The inputs and commands that ticks have taken.
	Skipped      atomic.Int64 // The frames that a client was not sent.
	Failures     atomic.Int64
	SaveFailures atomic.Int64
}

// AddKind adds the counters of a kind. All kinds must be added before anything is counted.
func (s *Server) AddKind(name string, tickRate int, code []string) *Kind {
	k := &Kind{Name: name, TickRate: tickRate, Code: code, Spent: make([]atomic.Int64, len(code))}
	s.Kinds = append(s.Kinds, k)
	return k
}

const micro, milli = time.Microsecond, time.Millisecond

// Bounds are the upper ends of a histogram's buckets. One more bucket holds the rest.
var Bounds = [...]time.Duration{
	10 * micro, 25 * micro, 50 * micro, 100 * micro, 250 * micro, 500 * micro,
	milli, 2500 * micro, 5 * milli, 10 * milli, 16 * milli, 25 * milli, 33 * milli, 50 * milli,
	100 * milli, 250 * milli, 500 * milli, time.Second, 5 * time.Second, 30 * time.Second,
}

func bucket(d time.Duration) (i int) {
	for i < len(Bounds) && d > Bounds[i] {
		i++
	}
	return i
}

// Histogram counts durations.
type Histogram struct {
	Counts [len(Bounds) + 1]atomic.Uint64
	Sum    atomic.Int64
}

// Add counts one duration.
func (h *Histogram) Add(d time.Duration) {
	h.Counts[bucket(d)].Add(1)
	h.Sum.Add(int64(d))
}
