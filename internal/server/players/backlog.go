package players

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"
)

// DefaultMessageBuffer is the most bytes of notices that a client may leave unacknowledged, unless the operator says otherwise.
const DefaultMessageBuffer = 16 << 20

const (
	reservedShare = 16 // Each client can count on one part in this many of its buffer.
	sharedBuffers = 64 // What all clients hold beyond that may come to this many buffers.
)

// Backlog limits the notices that wait for a server's clients, one by one and all together.
type Backlog struct {
	// MessageBuffer is the most bytes that may wait for one client, or 0 for the default.
	MessageBuffer int

	borrowed atomic.Bool // A lane may hold more than is reserved for it.
}

// limit may be asked of no backlog, as by a session that has not yet been in a world.
func (b *Backlog) limit() int {
	if b == nil {
		return DefaultMessageBuffer
	}
	return cmp.Or(b.MessageBuffer, DefaultMessageBuffer)
}

// excess is how much a lane of that size holds beyond what is reserved for it.
func (b *Backlog) excess(size int) int { return size - b.limit()/reservedShare }

// observe takes a lane's size after it has grown.
func (b *Backlog) observe(size int) {
	if b != nil && b.excess(size) > 0 {
		b.borrowed.Store(true)
	}
}

// shedBacklog empties the longest lanes, until the rest fit in what all clients share.
func (d *Directory) shedBacklog() {
	if !d.Backlog.borrowed.Swap(false) {
		return
	}
	type borrower struct {
		seat   *seat
		excess int
	}
	var borrowers []borrower
	total := 0
	for _, s := range d.seats {
		if excess := d.Backlog.excess(s.session.laneSize()); excess > 0 {
			borrowers = append(borrowers, borrower{s, excess})
			total += excess
		}
	}
	slices.SortFunc(borrowers, func(a, b borrower) int {
		return cmp.Or(cmp.Compare(b.excess, a.excess), cmp.Compare(a.seat.player, b.seat.player))
	})
	shared := d.Backlog.limit() * sharedBuffers
	for _, b := range borrowers {
		if total <= shared {
			break
		}
		total -= b.excess
		b.seat.session.shed(fmt.Sprintf("more than %d MiB of messages were waiting for the server's clients, "+
			"and this one was among the furthest behind; the server's --message-buffer sets that limit", shared>>20))
	}
}

func (s *session) laneSize() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lane.size
}

func (s *session) shed(reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.overflow(reason)
}
