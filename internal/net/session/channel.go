package session

import (
	"slices"

	"github.com/orrery/orrery/internal/net/wire"
)

// A reliable message counts against the message buffer for more than its bytes.
const (
	// messageOverhead is for a message's place in the channel, which is several times a short message.
	messageOverhead = 32
	// resultOverhead is large since a client can cause results at will, while an honest client leaves
	// only some hundreds unacknowledged.
	resultOverhead = 1 << 10
)

// weight returns how much of the message buffer a reliable message takes.
func weight(reliable []byte) int {
	if len(reliable) == 0 {
		return 0
	}
	if _, isMessage := wire.MessageType(reliable); isMessage {
		return len(reliable) + messageOverhead
	}
	return len(reliable) + resultOverhead
}

// progress is how far a client says that it has got: its epoch, and how many reliable messages it has.
type progress struct{ epoch, heard uint64 }

// reliableChannel holds the game's messages and the commands' results until the client acknowledges
// them. They outlast a connection, and a change of world. They are numbered from 0.
type reliableChannel struct {
	start progress // How far the client had got when this channel was started.
	first uint64   // The number of pending[0].
	// pending is oldest first. Nothing is ever dropped from it, so a full channel ends the connection.
	// A nil entry stands for a message from another server, of a type that this build does not have.
	pending     [][]byte
	size        int    // The weight of all that is pending.
	beforeVisit uint64 // How many messages there had been when the player last left a world.
	overflowed  bool   // Messages were lost, so the client cannot resume.

	// These are about the current connection.
	sent     uint64     // How many messages it has been sent.
	inFlight []inFlight // It is oldest first.
}

// inFlight says that a client which has acknowledged an update has that many messages.
type inFlight struct{ update, messages uint64 }

// end returns the number that the next message will have.
func (c *reliableChannel) end() uint64 { return c.first + uint64(len(c.pending)) }

func (c *reliableChannel) hasUnsent() bool { return c.sent < c.end() }

// hasPassed reports whether the client is known to have got further than it says.
func (c *reliableChannel) hasPassed(client progress) bool {
	return client.epoch < c.start.epoch || client.heard < c.first || client == c.start && c.first > 0
}

// add reports false if the message would take the channel's size past a limit.
func (c *reliableChannel) add(reliable []byte, limit int) bool {
	size := c.size + weight(reliable)
	if size > limit {
		return false
	}
	c.pending = append(c.pending, reliable)
	c.size = size
	return true
}

// appendUnsent adds to an update the messages before number upTo that have not been sent.
func (c *reliableChannel) appendUnsent(update []byte, upTo uint64) []byte {
	for ; c.sent < upTo; c.sent++ {
		update = append(update, c.pending[c.sent-c.first]...)
	}
	return update
}

// acknowledge takes how many updates the client has on this connection.
func (c *reliableChannel) acknowledge(updates uint64) {
	for len(c.inFlight) > 0 && c.inFlight[0].update <= updates {
		c.forget(c.inFlight[0].messages)
		c.inFlight = c.inFlight[1:]
	}
}

// rewind prepares for a new connection whose client has that many messages. It reports false if the
// channel cannot go on from there.
func (c *reliableChannel) rewind(heard uint64) bool {
	if heard < c.first || heard > c.end() {
		return false
	}
	c.forget(heard)
	// The nil entries that are left were never delivered, so they can be dropped without upsetting the
	// client's count. Until the client said how many it has, they had to keep their places.
	for i, reliable := range slices.Backward(c.pending) {
		if len(reliable) == 0 && heard+uint64(i) < c.beforeVisit {
			c.beforeVisit--
		}
	}
	c.pending = slices.DeleteFunc(c.pending, func(reliable []byte) bool { return len(reliable) == 0 })
	c.sent = heard
	c.inFlight = nil
	return true
}

// forget drops the messages before number upTo.
func (c *reliableChannel) forget(upTo uint64) {
	count := int(upTo - c.first)
	for _, reliable := range c.pending[:count] {
		c.size -= weight(reliable)
	}
	c.pending = slices.Delete(c.pending, 0, count)
	c.first = upTo
}
