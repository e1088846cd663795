package ingress

import (
	"iter"
	"time"

	"golang.org/x/time/rate"

	"github.com/orrery/orrery/internal/net/wire"
)

// datagramState is what a connection needs only if it has them.
type datagramState struct {
	limiter *rate.Limiter
	last    wire.Datagram
}

// ReceiveDatagram judges a datagram's receipt, and then each of its acts that is the next of the connection's. One that
// is of no use counts as lost, and is not refused: the stream brings each act too.
func (v *Validator) ReceiveDatagram(message []byte, now time.Time) iter.Seq[Decision] {
	return func(yield func(Decision) bool) {
		if v.datagrams == nil {
			v.datagrams = &datagramState{limiter: rate.NewLimiter(messageRate, messageBurst)}
		}
		d := &v.datagrams.last
		v.acts, v.ack = v.acts[:0], wire.Acknowledgement{}
		if !v.gotHello || !v.datagrams.limiter.AllowN(now, 1) || d.Read(message) != nil || !v.acknowledge(d.Updates, now) {
			return
		}
		v.lastHeard, v.released = now, false
		v.restoreInputs()
		if !yield(Decision{Acts: v.acts, Ack: d.Acknowledgement}) {
			return
		}
		for i, act := range d.Acts {
			if d.Skipped+uint64(i) == v.Counters.ActsReceived() && wire.IsAct(act) {
				v.Counters.actsReceived.Add(1)
				if !yield(v.checkRequest(act, now)) {
					return
				}
			}
		}
	}
}
