package repository_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store/memory"
	"github.com/orrery/orrery/sim"
)

// Forward is a plain command whose handler sends a durable post, and Ring one that emits a durable event.
type (
	Forward struct{}
	Ring    struct{}
	Wave    struct{}
)

const fastRate = 50

// startFast starts a world that ticks often, and whose date stands still. Ann and Bob are in it.
func startFast(t *testing.T) (r *rig, ann, bob tick.Seat) {
	g := gameOf(sim.Kind{Handlers: []sim.Handler{
		sim.OnCommand(func(w *sim.World, _ sim.Entity, _ Forward) error { sim.PostTo(w, "bob", Parcel{}); return nil }),
		sim.OnCommand(func(w *sim.World, _ sim.Entity, _ Ring) error { sim.Emit(w, Parcel{}); return nil }),
		sim.OnCommand(func(*sim.World, sim.Entity, Wave) error { return nil }),
	}})
	g.Worlds[0].TickRate = fastRate
	g.Types = append(g.Types, sim.Command[Forward]("forward"), sim.Command[Ring]("ring"), sim.Command[Wave]("wave"))
	r = startOn(t, memory.New(), g, "0")
	ann, _ = r.settle("ann")
	bob, _ = r.settle("bob")
	return r, ann, bob
}

// tickOnce runs a tick in which the date stands still, and returns its save or nil.
func (r *rig) tickOnce() *tick.Save {
	r.in.Date -= 1000 / rate
	if saves := r.run(1); len(saves) > 0 {
		return saves[0]
	}
	return nil
}

func (r *rig) send(seat tick.Seat, command any) {
	t := r.rules.TypeOf(rules.Command, command)
	r.in.Acts = append(r.in.Acts, tick.Act{Seat: seat, Kind: tick.Command, Type: t.Number, Number: r.w.Tick(), Value: command})
}

// savesInTenSeconds calls act before every tick, and counts the saves once any burst has been used up.
func (r *rig) savesInTenSeconds(act func()) (saves int) {
	for i := range 15 * fastRate {
		act()
		if r.tickOnce() != nil && i >= 5*fastRate {
			saves++
		}
	}
	return saves
}

func TestOnePlayerGetsFiveEarlySavesASecondAtMost(t *testing.T) {
	for _, command := range []any{&Buy{}, &Forward{}, &Ring{}} {
		r, ann, _ := startFast(t)
		if saves := r.savesInTenSeconds(func() { r.send(ann, command) }); saves < 40 || saves > 51 {
			t.Errorf("a %T in every tick made %d saves in 10 s", command, saves)
		}
	}
}

func TestAPlayersPostsDoNotMakeTheirReceiverSaveWithoutPause(t *testing.T) {
	r, _, _ := startFast(t)
	saves := r.savesInTenSeconds(func() {
		post := tick.Delivery{ID: fmt.Sprint(r.w.Tick()), Event: &Parcel{}, Envelope: tick.Envelope{Sender: "cy"}}
		r.in.Posts = append(r.in.Posts, post)
	})
	if saves > 51 {
		t.Errorf("%d saves in 10 s", saves)
	}
}

func TestLeavingAndComingBackClearsNoDebt(t *testing.T) {
	r, ann, _ := startFast(t)
	var leftIn uint64
	saves := r.savesInTenSeconds(func() {
		if r.w.PlayerEntity("ann") != 0 {
			r.leave(ann)
			leftIn = r.in.Saved + 1
		} else if r.in.Saved >= leftIn {
			ann = r.join("ann")
		}
	})
	if saves < 40 || saves > 51 {
		t.Errorf("%d saves in 10 s", saves)
	}
}

func TestDearerSavesAreFewer(t *testing.T) {
	r, ann, _ := startFast(t)
	var crowd []sim.Entity
	for range 10_000 {
		crowd = append(crowd, r.w.Spawn())
	}
	saves := r.savesInTenSeconds(func() {
		for row := range slices.Chunk(crowd, tick.BlockSize) {
			r.w.Add(row[0], Item{})
		}
		r.send(ann, &Buy{})
	})
	if saves > 18 {
		t.Errorf("%d saves of 10,000 entities in 10 s", saves)
	}
}

func TestAnotherPlayersDurableCommandsAreSavedAtOnceAndNoneIsLeftOut(t *testing.T) {
	r, ann, bob := startFast(t)
	answers := 0
	for i := range 5 * fastRate {
		r.send(ann, &Buy{})
		bobBuys := i%17 == 0 || i > 4*fastRate && i < 4*fastRate+10
		if bobBuys {
			r.send(bob, &Buy{})
			answers--
		}
		if save := r.tickOnce(); save != nil {
			answers += len(save.CommandResults)
		} else if bobBuys {
			t.Fatalf("Bob's command in tick %d was not saved at once", i)
		}
	}
	for _, save := range r.run(fastRate) {
		answers += len(save.CommandResults)
	}
	same(t, "Ann's answers", answers, 5*fastRate)
}

func TestAJoinerInDebtKeepsNobodysCommandWaiting(t *testing.T) {
	r, ann, bob := startFast(t)
	r.savesInTenSeconds(func() { r.send(ann, &Ring{}) })
	r.leave(ann)
	for r.tickOnce() == nil {
	}
	r.join("ann")
	same(t, "whether the join of a player in debt is saved at once", r.tickOnce() != nil, false)
	r.send(bob, &Wave{})
	same(t, "whether it is once a plain command waits for that", r.tickOnce() != nil, true)
}
