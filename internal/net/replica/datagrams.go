package replica

import (
	"math/bits"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/net/wire"
)

// maxRepeats is how many more datagrams are sent for an act's sake after its first. All three are
// seldom lost, and the act goes on riding along with the acks.
const maxRepeats = 2

// stallDelay is how late a frame must be for that to count as a stall.
const stallDelay = 50 * time.Millisecond

// keyframeRate is the fewest keyframes in a second. The most is twice that.
const keyframeRate = 7

// actCopies holds the acts that the server is not known to have received. They are repeated in each
// datagram.
type actCopies struct {
	confirmed uint64 // How many of the connection's acts came before these.
	acts      [][]byte
	owed      int // How many more datagrams the newest act is to be sent in.
}

// UseDatagrams says whether the connection has datagrams from now on. A new connection has none.
func (r *Replica) UseDatagrams(has bool) {
	switch {
	case !has:
		r.copies = nil
	case r.copies == nil:
		r.copies = &actCopies{confirmed: r.actsSent}
	}
}

// ReceiveDatagram handles a datagram from the server. One that cannot be used is ignored.
func (r *Replica) ReceiveDatagram(datagram []byte) Outcome {
	return r.outcomeOf(r.entered && r.view.ApplyDatagram(r.types.codec, datagram))
}

// noteArrival reports whether a frame on the stream came after a stall. The server judges the link
// by the acks, and a stall may be over before the next one is due, so this frame needs its own.
func (r *Replica) noteArrival() (stalled bool) {
	if !r.login.Datagrams || r.Clock == nil {
		return false
	}
	previous := r.frameAt
	r.frameAt = r.Clock()
	limit := time.Second/time.Duration(r.world.TickRate) + stallDelay
	return r.copies == nil && r.frameAt.Sub(previous) > limit
}

// reachKeyframe reports whether the newest frame is a keyframe, and records it if so. A client with
// datagrams acknowledges only keyframes. They fall on the same ticks for every client, so the
// server has few baselines to encode against.
func (r *Replica) reachKeyframe() bool {
	if r.copies == nil {
		return false
	}
	// The first frame to arrive in each period of 2^shift ticks is the keyframe.
	shift := max(bits.Len(uint(r.world.TickRate/keyframeRate))-1, 0)
	if r.keyframe != 0 && r.view.Tick>>shift == r.keyframe>>shift {
		return false
	}
	r.keyframe = r.view.Tick
	return true
}

// Datagram returns the datagram to send now, or nil if there is none. It takes the place of Ack. Also
// call it after sending an input or a command, at each keyframe, and often while RepeatsActs.
func (r *Replica) Datagram() []byte {
	c := r.copies
	if c == nil || !r.welcomed {
		return nil
	}
	c.confirm(r.view.ActsReceived)
	c.owed = max(c.owed-1, 0)
	if !r.takeAck() && len(c.acts) == 0 {
		return nil
	}
	d := wire.Datagram{Acknowledgement: r.outbox.lastAck, Skipped: c.confirmed, Acts: c.acts}
	return d.Append(nil)
}

// RepeatsActs reports whether an act should soon be sent in another datagram.
func (r *Replica) RepeatsActs() bool {
	c := r.copies
	if c == nil {
		return false
	}
	c.confirm(r.view.ActsReceived)
	return len(c.acts) > 0 && c.owed > 0
}

// confirm drops the acts that are among the first so many of the connection.
func (c *actCopies) confirm(received uint64) {
	if received > c.confirmed {
		count := min(received-c.confirmed, uint64(len(c.acts)))
		c.confirmed += count
		c.acts = slices.Delete(c.acts, 0, int(count))
	}
}
