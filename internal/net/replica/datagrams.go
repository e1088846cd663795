package replica

import (
	"math/bits"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/net/wire"
)

// A connection that has datagrams sends one this often, in place of acks on the stream.
const (
	repeatInterval = 30 * time.Millisecond  // while the server may lack an act
	ackInterval    = 250 * time.Millisecond // and at each landmark
)

// keyframeRate is the least number of landmarks in a second, and half the most.
const keyframeRate = 7

// actCopies holds the acts of a connection that the server is not known to have taken.
type actCopies struct {
	confirmed uint64
	acts      [][]byte
}

// UseDatagrams follows Hello, and says whether the connection has them.
func (r *Replica) UseDatagrams(has bool) {
	r.copies = nil
	if has {
		r.copies = &actCopies{}
	}
}

// ReceiveDatagram takes a datagram from the server, which is ignored if it is of no use.
func (r *Replica) ReceiveDatagram(datagram []byte) Outcome {
	return r.outcomeOf(r.entered && r.view.ApplyDatagram(r.types.codec, datagram))
}

// reachKeyframe reports whether the view has reached a new landmark. Only those are acknowledged, and they are the same ticks for
// every client, so the server has few baselines to code against.
func (r *Replica) reachKeyframe() bool {
	shift := max(bits.Len(uint(r.world.TickRate/keyframeRate))-1, 0)
	if r.copies == nil || r.keyframe != 0 && r.view.Tick>>shift == r.keyframe>>shift {
		return false
	}
	r.keyframe = r.view.Tick
	return true
}

// Datagram returns the datagram to send now, or nil if there is none, and how long to wait before the next.
// It is also to be sent whenever an input or a command has been, and at a landmark.
func (r *Replica) Datagram() (datagram []byte, wait time.Duration) {
	c := r.copies
	if c == nil || !r.welcomed {
		return nil, ackInterval
	}
	if r.view.ActsReceived > c.confirmed {
		count := min(r.view.ActsReceived-c.confirmed, uint64(len(c.acts)))
		c.confirmed, c.acts = c.confirmed+count, slices.Delete(c.acts, 0, int(count))
	}
	wait = ackInterval
	if len(c.acts) > 0 {
		wait = repeatInterval
	}
	if !r.takeAck() && len(c.acts) == 0 {
		return nil, wait
	}
	return wire.Datagram{Acknowledgement: r.outbox.lastAck, Skipped: c.confirmed, Acts: c.acts}.Append(nil), wait
}
