package session

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
)

// DefaultMessageBuffer is the most bytes of reliable messages that a client may leave
// unacknowledged, unless the operator says otherwise.
const DefaultMessageBuffer = 16 << 20

const (
	reservedShare = 16 // Each client can count on one part in this many of its buffer.
	sharedBuffers = 64 // What all clients hold beyond that may come to this many buffers.

	bufferAdvice = "the server's --message-buffer sets that limit"
)

// Budget limits the reliable messages that wait for a server's clients, one by one and all together.
type Budget struct {
	// MessageBuffer is the most bytes that may wait for one client, or 0 for the default.
	MessageBuffer int

	borrowed atomic.Bool // Some channel may hold more than is reserved for it.
}

// limit takes a nil budget, which is that of a session that has not yet been in a world.
func (b *Budget) limit() int {
	if b == nil {
		return DefaultMessageBuffer
	}
	return cmp.Or(b.MessageBuffer, DefaultMessageBuffer)
}

// excess returns how much a channel of that size holds beyond what is reserved for it.
func (b *Budget) excess(size int) int { return size - b.limit()/reservedShare }

// observe takes a channel's size after it has grown.
func (b *Budget) observe(size int) {
	if b != nil && b.excess(size) > 0 {
		b.borrowed.Store(true)
	}
}

// Enforce disconnects the clients that are furthest behind, until the rest fit in what all clients
// share. It takes every session by its player, and reads them only if it may have to act.
func (b *Budget) Enforce(sessions iter.Seq2[string, *Session]) {
	if !b.borrowed.Swap(false) {
		return
	}
	type borrower struct {
		player  string
		session *Session
		excess  int
	}
	var borrowers []borrower
	total := 0
	for player, s := range sessions {
		if excess := b.excess(s.channelSize()); excess > 0 {
			borrowers = append(borrowers, borrower{player, s, excess})
			total += excess
		}
	}
	slices.SortFunc(borrowers, func(a, b borrower) int {
		return cmp.Or(cmp.Compare(b.excess, a.excess), cmp.Compare(a.player, b.player))
	})
	shared := b.limit() * sharedBuffers
	for _, worst := range borrowers {
		if total <= shared {
			break
		}
		total -= worst.excess
		worst.session.shed(fmt.Sprintf("more than %d MiB of messages were waiting for the server's "+
			"clients, and this one was among the furthest behind; %s", shared>>20, bufferAdvice))
	}
}

func (s *Session) channelSize() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.channel.size
}

func (s *Session) shed(reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.overflow(reason)
}
