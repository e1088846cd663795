package players

import (
	"slices"

	"github.com/orrery/orrery/internal/net/wire"
)

// What a notice counts for beyond its bytes.
const (
	messageOverhead = 32 // Its place in the lane, which is several times a short message.
	// resultOverhead is large since a client can cause results at will, while an honest one leaves only some hundreds
	// unacknowledged.
	resultOverhead = 1 << 10
)

// weight is how much of the message buffer a notice takes.
func weight(notice []byte) int {
	if len(notice) == 0 {
		return 0
	}
	if _, isMessage := wire.MessageType(notice); isMessage {
		return len(notice) + messageOverhead
	}
	return len(notice) + resultOverhead
}

// lane holds the notices that a client has not acknowledged. They outlast a connection, and a change of world.
type lane struct {
	first   uint64   // how many notices came before pending[0]
	pending [][]byte // oldest first; never dropped, so a full lane ends the session; nil is one that this build cannot say
	size    int      // the weight of pending
	earlier uint64   // how many notices there had been when the player last left a world

	// Of the present connection.
	sent  uint64 // how many notices it has been sent, counting as first does
	marks []mark // oldest first
}

// mark says that a client which has an update has that many notices.
type mark struct{ update, notices uint64 }

func (l *lane) end() uint64 { return l.first + uint64(len(l.pending)) }

func (l *lane) add(notice []byte, limit int) bool {
	size := l.size + weight(notice)
	if size > limit {
		return false
	}
	l.pending, l.size = append(l.pending, notice), size
	return true
}

// appendUnsent adds to an update the notices before upTo that have not been sent.
func (l *lane) appendUnsent(message []byte, upTo uint64) []byte {
	for ; l.sent < upTo; l.sent++ {
		message = append(message, l.pending[l.sent-l.first]...)
	}
	return message
}

func (l *lane) acknowledge(updates uint64) {
	for len(l.marks) > 0 && l.marks[0].update <= updates {
		l.forget(l.marks[0].notices)
		l.marks = l.marks[1:]
	}
}

// rewind starts a new connection whose client has heard that many notices, if that can be so.
func (l *lane) rewind(heard uint64) bool {
	if heard < l.first || heard > l.end() {
		return false
	}
	l.forget(heard)
	for i, notice := range slices.Backward(l.pending) { // only now is it known that these were not counted
		if len(notice) == 0 && heard+uint64(i) < l.earlier {
			l.earlier--
		}
	}
	l.pending = slices.DeleteFunc(l.pending, func(notice []byte) bool { return len(notice) == 0 })
	l.sent, l.marks = heard, nil
	return true
}

func (l *lane) forget(upTo uint64) {
	count := int(upTo - l.first)
	for _, notice := range l.pending[:count] {
		l.size -= weight(notice)
	}
	l.first, l.pending = upTo, slices.Delete(l.pending, 0, count)
}
