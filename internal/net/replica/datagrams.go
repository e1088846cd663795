package replica

import (
	"math/bits"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/net/wire"
)

// A connection that has datagrams sends one this often, in place of acks on the stream.
const (
	repeatTime  = 30 * time.Millisecond  // while the server may lack an act
	receiptTime = 250 * time.Millisecond // and at each landmark
)

// landmarkRate is the least number of landmarks in a second, and half the most.
const landmarkRate = 7

// copies holds the acts of a connection that the server is not known to have taken.
type copies struct {
	taken uint64
	acts  [][]byte
}

// UseDatagrams follows Hello, and says whether the connection has them.
func (r *Replica) UseDatagrams(has bool) {
	r.copies = nil
	if has {
		r.copies = &copies{}
	}
}

// ReceiveDatagram takes a datagram from the server, which is ignored if it is of no use.
func (r *Replica) ReceiveDatagram(datagram []byte) Outcome {
	return r.follow(r.entered && r.view.ApplyDatagram(r.types.codec, datagram))
}

// mark reports whether the view has reached a new landmark. Only those are acknowledged, and they are the same ticks for
// every client, so the server has few baselines to code against.
func (r *Replica) mark() bool {
	shift := max(bits.Len(uint(r.world.TickRate/landmarkRate))-1, 0)
	if r.copies == nil || r.landmark != 0 && r.view.Tick>>shift == r.landmark>>shift {
		return false
	}
	r.landmark = r.view.Tick
	return true
}

// Datagram returns the datagram to send now, or nil if there is none, and how long to wait before the next.
// It is also to be sent whenever an input or a command has been, and at a landmark.
func (r *Replica) Datagram() (datagram []byte, wait time.Duration) {
	c := r.copies
	if c == nil || !r.welcomed {
		return nil, receiptTime
	}
	if r.view.Taken > c.taken {
		count := min(r.view.Taken-c.taken, uint64(len(c.acts)))
		c.taken, c.acts = c.taken+count, slices.Delete(c.acts, 0, int(count))
	}
	wait = receiptTime
	if len(c.acts) > 0 {
		wait = repeatTime
	}
	if !r.hasNews() && len(c.acts) == 0 {
		return nil, wait
	}
	return wire.Datagram{Receipt: r.outbox.told, Skipped: c.taken, Acts: c.acts}.Append(nil), wait
}
