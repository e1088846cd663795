package ingress

import (
	"iter"
	"time"

	"golang.org/x/time/rate"

	"github.com/orrery/orrery/internal/net/wire"
)

// datagramState is the part of a Validator that is allocated when the first datagram arrives.
type datagramState struct {
	limiter *rate.Limiter
	last    wire.Datagram // Reused for each datagram, to save allocations.
}

// ReceiveDatagram yields a decision for a datagram's acknowledgement, and then one for each act in
// it that is the next in the connection's order. A datagram that cannot be used is treated as lost
// and is not refused, because every act also comes on the stream.
func (v *Validator) ReceiveDatagram(message []byte, now time.Time) iter.Seq[Decision] {
	return func(yield func(Decision) bool) {
		if v.datagrams == nil {
			v.datagrams = &datagramState{limiter: rate.NewLimiter(messageRate, messageBurst)}
		}
		d := &v.datagrams.last
		v.resetDecision()
		if !v.gotHello || !v.datagrams.limiter.AllowN(now, 1) {
			return
		}
		if d.Read(message) != nil || !v.acknowledge(d.Updates, now) {
			return
		}
		v.markHeard(now)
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
