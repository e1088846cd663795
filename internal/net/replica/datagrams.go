package replica

import (
	"math/bits"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/net/wire"
)

// A connection that has datagrams acknowledges in them, and not on the stream. It sends one at each
// keyframe, and at these intervals.
const (
	repeatInterval = 30 * time.Millisecond  // While the server may lack an act.
	ackInterval    = 250 * time.Millisecond // At other times.
)

// keyframeRate is the fewest keyframes in a second. The most is twice that.
const keyframeRate = 7

// actCopies holds the acts that the server is not known to have received. They are repeated in each
// datagram.
type actCopies struct {
	confirmed uint64 // How many of the connection's acts came before these.
	acts      [][]byte
}

// UseDatagrams says whether the new connection has datagrams. Call it after Hello.
func (r *Replica) UseDatagrams(has bool) {
	r.copies = nil
	if has {
		r.copies = &actCopies{}
	}
}

// ReceiveDatagram handles a datagram from the server. One that cannot be used is ignored.
func (r *Replica) ReceiveDatagram(datagram []byte) Outcome {
	return r.outcomeOf(r.entered && r.view.ApplyDatagram(r.types.codec, datagram))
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

// Datagram returns the datagram to send now, or nil if there is none, and how long to wait before
// the next call. Also call it after sending an input or a command, and at each keyframe.
func (r *Replica) Datagram() (datagram []byte, wait time.Duration) {
	c := r.copies
	if c == nil || !r.welcomed {
		return nil, ackInterval
	}
	if r.view.ActsReceived > c.confirmed {
		count := min(r.view.ActsReceived-c.confirmed, uint64(len(c.acts)))
		c.confirmed += count
		c.acts = slices.Delete(c.acts, 0, int(count))
	}
	wait = ackInterval
	if len(c.acts) > 0 {
		wait = repeatInterval
	}
	if !r.takeAck() && len(c.acts) == 0 {
		return nil, wait
	}
	d := wire.Datagram{Acknowledgement: r.outbox.lastAck, Skipped: c.confirmed, Acts: c.acts}
	return d.Append(nil), wait
}
