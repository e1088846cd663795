package replicate_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

func TestFrameThatWaitsStillShowsTheDoorShut(t *testing.T) {
	play := func(openMeanwhile bool) []byte {
		r := newRig(t)
		ann := r.join(middleOf(0, 0))
		door := r.Spawn(middleOf(1, 0), motion.Round(5), motion.Wall{}, Label{Text: "shut"})
		core := (*world.World)(r.World)
		waiting := core.Step(tick.In{})
		if openMeanwhile {
			r.Add(door, motion.Wall{Off: true}, Label{Text: "open"})
			core.Step(tick.In{})
		}
		r.stream.Apply(&waiting)
		r.stream.Flush(time.Time{})
		same(t, "slots sent", ann.rewritten, 1)
		return ann.last()
	}
	same(t, "the frame", play(true), play(false))
}

func TestNewEpochStartsAViewOver(t *testing.T) {
	for _, stalled := range []bool{false, true} {
		r := newRig(t)
		ann := r.join(middleOf(0, 0), Secret{7})
		r.Spawn(middleOf(1, 0), Label{Text: "sign"})
		r.step(3)
		held := ann.view.Slots
		ann.enter()
		ann.stalled = stalled
		r.step(1)
		ann.stalled = false
		r.step(1)
		same(t, "tick", ann.view.Tick, r.Tick())
		same(t, "records in each slot", sizes(ann.view.Slots), sizes(held))
	}
}

func sizes(slots []wire.Records) (counts []int) {
	for _, cell := range slots {
		counts = append(counts, cell.Len())
	}
	return counts
}

func TestLeaverIsGivenTheirOwnReliableMessagesButNoLastFrame(t *testing.T) {
	r := newRig(t)
	ann, bob := r.join(), r.join()
	r.in.Acts = []tick.Act{{Seat: 1, Kind: tick.Command, Number: 5, Value: &Note{}}}
	r.step(1)
	updates := len(ann.updates)
	sim.Send(r.World, ann.self, Note{"bye"})
	r.Kick(ann.self, "")
	r.step(1)
	same(t, "updates", len(ann.updates), updates)
	same(t, "messages", ann.reliables, wire.AppendMessage(nil, 0, 0, []byte("\x03bye")))
	same(t, "results", [][]uint64{ann.results, bob.results}, [][]uint64{{5}, nil})
}

func TestEntityThatComesBackIntoViewHasNoTraceOfWhatItWas(t *testing.T) {
	for _, stalled := range []bool{false, true} {
		g, w, ann := start(t)
		e := w.Spawn(middleOf(3, 0), Label{Text: "old", Count: 1, On: true}, Mark{})
		g.Step(1)
		ann.SetStalled(stalled)
		w.Add(e, middleOf(4, 0))
		g.Step(1)
		same(t, "in view while away", ann.View().Has(e), stalled)
		w.Add(e, Label{Count: 2})
		sim.Col[Mark](w).Remove(e)
		g.Step(1)
		w.Add(e, middleOf(3, 1))
		ann.SetStalled(false)
		g.Step(1)
		same(t, "label", seen[Label](ann.View(), e), &Label{Count: 2})
		same(t, "mark", seen[Mark](ann.View(), e), nil)
	}
}

func TestReferenceResolvesJustWhileItsTargetIsInView(t *testing.T) {
	g, w, ann := start(t)
	target := w.Spawn(middleOf(9, 0), Label{Text: "target"})
	hunter := w.Spawn(Label{Target: target})
	resolve := func() *Label {
		g.Step(1)
		return seen[Label](ann.View(), seen[Label](ann.View(), hunter).Target)
	}
	same(t, "out of view", resolve(), nil)
	w.Add(target, middleOf(1, 0))
	same(t, "in view", resolve(), &Label{Text: "target"})
	w.Destroy(target)
	same(t, "dead", resolve(), nil)
	w.Spawn(middleOf(1, 0), Label{Text: "heir"})
	same(t, "with another in its slot", resolve(), nil)
}

func TestSuccessorInASlotIsANewEntityAndDoesNotGlide(t *testing.T) {
	for _, ticksBetween := range []int{0, 1} {
		g, w, ann := start(t)
		old := w.Spawn(middleOf(1, 0), motion.Velocity{X: 60}, Mark{})
		g.Step(3)
		ann.SetStalled(true)
		w.Destroy(old)
		g.Step(ticksBetween)
		heir := w.Spawn(sim.Position{X: 110, Y: 10})
		ann.SetStalled(false)
		for range 3 {
			g.Step(1)
			same(t, "in view", ann.View().Entities(), []sim.Entity{ann.Entity(), heir})
			same(t, "position", seen[sim.Position](ann.View(), heir), &sim.Position{X: 110, Y: 10})
			same(t, "mark", seen[Mark](ann.View(), heir), nil)
		}
	}
}

func TestNewcomerHasTheValueThatChangedAsTheyJoined(t *testing.T) {
	var sign sim.Entity
	g, _, ann := start(t,
		sim.OnStart(func(w *sim.World) { sign = w.Spawn(middleOf(1, 0), Label{}) }),
		sim.OnJoin(func(w *sim.World, _ sim.Entity) { sim.Col[Label](w).Mut(sign).Count++ }))
	same(t, "the first player", seen[Label](ann.View(), sign), &Label{Count: 1})
	same(t, "the second", seen[Label](g.Join("bob").View(), sign), &Label{Count: 2})
}

func TestCharacterStopsWhenItsConnectionGoesSilent(t *testing.T) {
	g, w, ann := start(t)
	w.Add(ann.Entity(), motion.Speed{Max: 30})
	ann.Input(motion.Steering{X: 1})
	secondsWalk := func() float64 {
		from := sim.Col[sim.Position](w).Get(ann.Entity())
		g.Run(time.Second)
		return sim.Col[sim.Position](w).Get(ann.Entity()).X - from.X
	}
	same(t, "with the key held", secondsWalk(), 30)
	ann.SetStalled(true)
	secondsWalk()
	same(t, "after a second's silence", secondsWalk(), 0)
	ann.SetStalled(false)
	g.Step(1)
	same(t, "once heard again", secondsWalk(), 30)
}

func TestLastOfFiveDirectionsInATickHoldsAtNormalSpeed(t *testing.T) {
	g, w, ann := start(t)
	w.Add(ann.Entity(), motion.Speed{Max: 150})
	for _, direction := range []space.Vec{{X: -1}, {Y: -1}, {X: 1}, {X: -1, Y: 1}, {X: 600, Y: 800}} {
		ann.Input(motion.Steering(direction))
	}
	g.Step(1)
	same(t, "position", seen[sim.Position](ann.View(), ann.Entity()), &sim.Position{X: 53, Y: 54})
}
