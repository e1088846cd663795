package replicate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// scatter takes a frame as datagrams, which reach the view only when the test says so.
func (c *tap) scatter(frame *wire.Frame) bool {
	c.datagrams = nil
	return frame.SendDatagrams(func(datagram []byte) { c.datagrams = append(c.datagrams, slices.Clone(datagram)) })
}

// deliver hands over the last frame's datagrams, and acknowledges it.
func (c *tap) deliver() {
	for _, datagram := range c.datagrams {
		c.view.ApplyDatagram(c.rig.codec, datagram)
	}
	c.acked = c.view.Tick
}

// joinPair brings in two who see the same, one over datagrams and one over a stream.
func joinPair(r *rig) (lossy, sure *tap) {
	sure, lossy = r.join(middleOf(0, 0)), r.join(middleOf(0, 0))
	lossy.lossy = true
	return lossy, sure
}

func sameView(t *testing.T, lossy, sure *tap) {
	t.Helper()
	same(t, "tick", lossy.view.Tick, sure.view.Tick)
	same(t, "sizes of the cells", sizes(lossy.view.Slots[1:]), sizes(sure.view.Slots[1:]))
	same(t, "records", listed(lossy.view.Slots[1:]...), listed(sure.view.Slots[1:]...))
}

func TestChangeWhoseOnlyDatagramIsLostArrivesAllTheSame(t *testing.T) {
	r := newRig(t)
	lossy, sure := joinPair(r)
	r.Spawn(Label{Text: "once"})
	r.step(2)
	lossy.deliver()
	sameView(t, lossy, sure)
}

func TestValueThatGoesBackEndsThereThoughOnlyTheChangeArrived(t *testing.T) {
	r := newRig(t)
	e := r.Spawn(Label{Text: "a"})
	lossy, sure := joinPair(r)
	r.Add(e, Label{Text: "b"})
	r.step(1)
	before := lossy.acked
	lossy.deliver()
	lossy.acked = before // its acknowledgement is lost too
	r.Add(e, Label{Text: "a"})
	r.step(2)
	lossy.deliver()
	sameView(t, lossy, sure)
}

func TestAcknowledgingAFrameThatWasNeverSentChangesNothing(t *testing.T) {
	r := newRig(t)
	lossy, sure := joinPair(r)
	r.Spawn(Label{Text: "once"})
	r.step(1)
	lossy.acked = 1000
	r.step(1)
	lossy.deliver()
	sameView(t, lossy, sure)
}

func TestFrameInPiecesIsAppliedWholeInAnyOrderOrNotAtAll(t *testing.T) {
	r := newRig(t)
	lossy, sure := joinPair(r)
	for range 15 {
		r.Spawn(Label{Text: strings.Repeat("x", 200)})
	}
	r.step(1)
	same(t, "pieces", len(lossy.datagrams), 3)
	for i, piece := range lossy.datagrams {
		for length := range piece {
			view := lossy.view
			for _, datagram := range slices.Replace(slices.Clone(lossy.datagrams), i, i+1, piece[:length]) {
				if view.ApplyDatagram(r.codec, datagram) {
					t.Fatalf("a frame was applied with piece %d cut to %d bytes", i, length)
				}
			}
		}
	}
	slices.Reverse(lossy.datagrams)
	lossy.deliver()
	sameView(t, lossy, sure)
}

func TestCommandsOverALossyPathApplyOnceAndAreAnsweredWithTheirEffectsInView(t *testing.T) {
	g, w, ann := start(t, sim.OnCommand(func(w *sim.World, player sim.Entity, note Note) error {
		sim.Col[Secret](w).Mut(player).Gold++
		sim.Send(w, player, note)
		return nil
	}))
	w.Add(ann.Entity(), Secret{})
	ann.SetLoss(0.3)
	for i := range 100 {
		w.SetPaused(i >= 80)
		same(t, "the answer", ann.Command(Note{}), nil)
		same(t, "gold", seen[Secret](ann.View(), ann.Entity()), &Secret{i + 1})
		same(t, "messages", len(orrerytest.Messages[Note](ann)), 1)
		g.Step(i % 3)
	}
}
