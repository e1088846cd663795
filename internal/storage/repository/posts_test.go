package repository_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/sim"
)

func TestPostedItemExistsOnceWhoeverCrashesAtWhateverStep(t *testing.T) {
	const steps = 7
	for _, victims := range []string{"sender", "receiver", "sender and receiver"} {
		for crashAfter := 1; crashAfter <= steps; crashAfter++ {
			t.Run(fmt.Sprint(victims, " after ", crashAfter), func(t *testing.T) {
				sender := start(t, sim.Kind{})
				receiver := startOn(t, sender.store, gameOf(sim.Kind{}), "1")
				item := sender.w.Spawn(Item{7})
				sender.run(1)
				receiver.run(1)
				for _, step := range []func(){
					func() {
						sender.w.Destroy(item)
						sim.Post(sender.w, receiver.w.ID(), Parcel{7})
						sender.step()
						receiver.fetch(0, "")
					},
					sender.commit,
					func() { receiver.fetch(0, "") },
					func() { receiver.step() },
					func() { receiver.fetch(0, "") }, // while it is handled, and still stored
					receiver.commit,
					func() { sender.step(); receiver.step() },
				}[:crashAfter] {
					step()
				}
				if strings.Contains(victims, "sender") {
					sender.crash()
				}
				if strings.Contains(victims, "receiver") {
					receiver.crash()
				}
				sender.run(2 * rate)
				receiver.run(2 * rate)

				want := [2][]int{1: {7}}
				if crashAfter == 1 && victims != "receiver" {
					want = [2][]int{0: {7}}
				}
				same(t, "in the sender and the receiver", [2][]int{sender.awake(), receiver.awake()}, want)
				same(t, "stored", sender.storedItems(), []int{7})
			})
		}
	}
}

func TestPostThatMissesALeavingPlayerWaitsForThem(t *testing.T) {
	r := start(t, sim.Kind{})
	seat, _ := r.settle("ann")
	sim.PostTo(r.w, "ann", Parcel{1})
	r.run(1)
	r.fetch(seat, "ann")
	r.leave(seat)
	r.run(rate)
	same(t, "stored", r.storedItems(), nil)

	r.fetch(r.join("ann"), "ann")
	r.run(1)
	same(t, "stored after her return", r.storedItems(), []int{1})
}

func TestBacklogOfPostsArrivesInBatchesInOrder(t *testing.T) {
	var got, want []int
	r := start(t, sim.Kind{Handlers: []sim.Handler{sim.OnPost(func(_ *sim.World, _ sim.Entity, p Parcel) { got = append(got, p.Serial) })}})
	for serial := range 600 {
		sim.Post(r.w, r.w.ID(), Parcel{serial})
		want = append(want, serial)
	}
	r.run(2)
	same(t, "in the first batch", len(got), 256)
	r.run(3)
	same(t, "handled", got, want)
}

func TestDurableEventIsInItsSaveAndOutlivesACrash(t *testing.T) {
	r := start(t, sim.Kind{})
	waiting := func() (events []any, ids map[string]bool) {
		posts, err := r.repo.PostsTo(t.Context(), tick.Address{}, 0)
		must(t, err)
		ids = map[string]bool{}
		for _, post := range posts {
			events, ids[post.ID] = append(events, post.Event), true
		}
		return events, ids
	}
	for serial, committed := range []bool{true, false, true} {
		sim.Emit(r.w, Parcel{serial})
		same(t, "heard before its save", r.step().Events, nil)
		if committed {
			r.commit()
		}
		r.crash()
	}
	events, ids := waiting()
	same(t, "waiting for listeners", events, []any{&Parcel{0}, &Parcel{2}})
	same(t, "delivery ids", len(ids), 2)
}
