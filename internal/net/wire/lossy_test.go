package wire_test

import (
	"encoding/hex"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/sim"
)

// lossyRecorder is a recorder whose socket has datagrams, which wait until the script delivers them.
type lossyRecorder struct {
	*recorder
	datagrams [][]byte
}

func (r *lossyRecorder) SendDatagram(datagram []byte) {
	r.datagrams = append(r.datagrams, slices.Clone(datagram))
}

// deliver hands over some of the waiting datagrams, by their places, and loses the rest.
func (r *lossyRecorder) deliver(places ...int) {
	for _, i := range places {
		outcome := r.replica.ReceiveDatagram(r.datagrams[i])
		r.steps = append(r.steps, goldenStep{
			Note: r.note, Datagram: hex.EncodeToString(r.datagrams[i]), Expect: expectation(r.rules, r.replica.View(), outcome),
		})
	}
	r.datagrams = nil
}

func (r *lossyRecorder) acknowledge() {
	datagram := r.replica.Datagram()
	r.conn.ReceiveDatagram(datagram, r.now)
}

func recordLossy(t *testing.T, compiled *rules.Game) []goldenStep {
	r := &lossyRecorder{recorder: &recorder{t: t, rules: compiled, replica: newReplica(compiled), now: time.UnixMilli(0), note: "the handshake"}}
	r.logIn(r)
	r.replica.UseDatagrams(true)
	w := (*sim.World)(r.world)
	r.step("joining, on the stream", 1, func() {})
	me := w.PlayerEntity("guest:one")
	w.Add(me, sim.Position{X: 50, Y: 50})
	walker := w.Spawn(sim.Position{X: 80, Y: 10}, Facing{1})
	walk := func() { sim.Col[sim.Position](w).Mut(walker).X += 7.3 }

	r.step("frames against the first: one lost, one doubled, one overtaken", 4, walk)
	r.deliver(1, 1, 3, 2)
	r.acknowledge()
	r.step("a value changes, and that is not acknowledged", 1, func() { w.Add(walker, Tag{}) })
	r.deliver(0)
	r.step("it goes back, so its cell is the baseline's again", 1, func() { sim.Col[Tag](w).Remove(walker) })
	r.deliver(0)

	r.act("command", "echo", sample)
	r.step("notices wait for a frame, which is lost", 2, walk)
	r.deliver(1)
	r.acknowledge()

	var crowd []sim.Entity
	grow := func(count int) func() {
		return func() {
			for range count {
				crowd = append(crowd, w.Spawn(Facing{float64(len(crowd)) / 7}, sample))
			}
		}
	}
	r.step("two frames in pieces: one that lacks a piece, and one backwards and cut", 2, grow(10))
	last := len(r.datagrams) - 1
	r.datagrams = append(r.datagrams, r.datagrams[last-1][:500], r.datagrams[last][:20])
	r.deliver(0, last+1, last+2, last, last-1, last-2)
	r.step("a frame too large for datagrams", 1, grow(20))
	r.step("and the next, against that", 1, func() {
		for _, e := range crowd {
			w.Destroy(e)
		}
	})
	r.deliver(0)
	r.step("the goodbye", 1, func() { w.Kick(me, "time is up") })
	return r.steps
}
