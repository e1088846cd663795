package ingress

import (
	"iter"
	"time"

	"golang.org/x/time/rate"

	"github.com/orrery/orrery/internal/net/wire"
)

// datagrams is what a connection needs only if it has them.
type datagrams struct {
	allowance *rate.Limiter
	last      wire.Datagram
}

// ReceiveDatagram judges a datagram's receipt, and then each of its acts that is the next of the connection's. One that
// is of no use counts as lost, and is not refused: the stream brings each act too.
func (g *Gate) ReceiveDatagram(message []byte, now time.Time) iter.Seq[Verdict] {
	return func(yield func(Verdict) bool) {
		if g.datagrams == nil {
			g.datagrams = &datagrams{allowance: rate.NewLimiter(messageRate, messageBurst)}
		}
		d := &g.datagrams.last
		g.acts, g.receipt = g.acts[:0], wire.Receipt{}
		if !g.greeted || !g.datagrams.allowance.AllowN(now, 1) || d.Read(message) != nil || !g.acknowledge(d.Updates, now) {
			return
		}
		g.heard, g.silent = now, false
		g.restoreInputs()
		if !yield(Verdict{Acts: g.acts, Receipt: d.Receipt}) {
			return
		}
		for i, act := range d.Acts {
			if d.Skipped+uint64(i) == g.Window.Taken() && wire.IsAct(act) {
				g.Window.taken.Add(1)
				if !yield(g.judge(act, now)) {
					return
				}
			}
		}
	}
}
