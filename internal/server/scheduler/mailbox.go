package scheduler

import (
	"sync/atomic"

	"github.com/orrery/orrery/internal/engine/tick"
)

// maxQueued is how many of one player's commands may wait for a tick. As many inputs may.
const maxQueued = 256

// Mailbox is one seat's way into an inbox. One goroutine at a time posts to it.
type Mailbox struct {
	inbox  *Inbox
	seat   tick.Seat
	queued [tick.Release + 1]atomic.Int32 // How many acts of each kind are waiting.

	// Only the caller of Inbox.Take uses these.
	round     uint64 // The last round in which it saw an entry from this seat.
	commands  int    // How many commands that round has seen.
	deferring bool   // That round has deferred an entry, and so defers the later ones too.
}

// Mailbox makes the mailbox of a seat that has entered the world.
func (i *Inbox) Mailbox(seat tick.Seat) *Mailbox { return &Mailbox{inbox: i, seat: seat} }

// Post queues an act. It reports false if the player has too many of its kind waiting.
func (m *Mailbox) Post(act tick.Act) bool {
	if m.queued[act.Kind].Load() >= maxQueued {
		return false
	}
	m.queued[act.Kind].Add(1)
	act.Seat = m.seat
	m.inbox.add(&entry{from: m, act: act})
	return true
}

// Leave has the player leave the world, once all that was posted before has been taken.
func (m *Mailbox) Leave(cause tick.LeaveCause) {
	m.inbox.add(&entry{from: m, leave: &tick.Leave{Seat: m.seat, Cause: cause}})
}

// Nudge sees that the world has another tick.
func (m *Mailbox) Nudge() { m.inbox.Nudge() }

// Waiting counts the seat's acts that no tick has taken. Any goroutine may call it.
func (m *Mailbox) Waiting() (count int) {
	for kind := range m.queued {
		count += int(m.queued[kind].Load())
	}
	return count
}
