package repository_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/sim"
)

func TestOnlyChangedRowsAreWritten(t *testing.T) {
	r := start(t, sim.Kind{})
	var last sim.Entity
	for serial := range 1000 {
		last = r.w.Spawn(Item{serial})
	}
	_, ann := r.settle("ann")
	same(t, "written at rest", written(r.run(3*rate)), 0)

	sim.Col[Item](r.w).Mut(last).Serial++
	same(t, "written for an item", written(r.run(3*rate)), 1)
	r.w.Add(ann, at(6, 6))
	same(t, "written for a player", written(r.run(3*rate)), 1)

	r.crash()
	same(t, "written after a restore, for the resources", written(r.run(3*rate)), 1)
}

func TestSavesAreASecondApartWhateverTheDateDoes(t *testing.T) {
	for name, c := range map[string]struct {
		drift int64 // of the date in each tick, in milliseconds
		saves int
	}{"steady": {0, 10}, "standing still": {-1000 / rate, 10}, "in slow motion": {1000 / rate, 20}} {
		r, saves := start(t, sim.Kind{}), 0
		for range 10 * rate {
			saves += len(r.run(1))
			r.in.Date += c.drift
		}
		same(t, "saves with a date that is "+name, saves, c.saves)
	}
}

func TestChangesWaitBehindTheOneSaveInFlight(t *testing.T) {
	r := start(t, sim.Kind{})
	for serial := range 3 {
		r.w.Spawn(Item{serial})
		for range 2 * rate {
			r.step()
		}
	}
	same(t, "saves handed over", len(r.unsaved), 1)
	r.commit()
	same(t, "the first save", r.storedItems(), []int{0})
	r.run(1)
	same(t, "the second", r.storedItems(), []int{0, 1, 2})
}

func TestLastSaveFollowsTheOneInFlight(t *testing.T) {
	r := start(t, sim.Kind{})
	r.join("ann")
	r.step()
	must(t, r.w.SetParent(r.w.Spawn(Item{1}), r.w.PlayerEntity("ann")))
	r.w.Spawn(Item{2})
	r.in.Stop = true
	r.step()
	r.commit()
	same(t, "stored", r.storedItems(), []int{1, 2})
}

func TestIdleMatchIsDeletedButOneCutShortIsResumed(t *testing.T) {
	for idle, want := range map[bool][]tick.WorldID{true: nil, false: {{Kind: "land", Key: "0"}}} {
		r := start(t, sim.Kind{})
		r.run(1)
		r.in.Stop, r.in.Deserted = true, idle
		r.run(1)
		unfinished, err := r.repo.Unfinished(t.Context())
		must(t, err)
		same(t, "worlds to resume", unfinished, want)
	}
}

func TestRetryOfASaveThatWentThroughChangesNothing(t *testing.T) {
	r := start(t, sim.Kind{})
	seat, _ := r.settle("ann")
	r.buy(seat, 1)
	r.leave(r.join("bob"))
	must(t, r.saves.Commit(t.Context(), r.step().Save))
	r.commit()
	r.run(rate)
	same(t, "stored", r.storedItems(), []int{1})
}

func TestSecondRunOfAWorldCannotWriteOverTheFirst(t *testing.T) {
	first := start(t, sim.Kind{})
	first.run(1)
	second := startOn(t, first.store, gameOf(sim.Kind{}), "0")
	first.run(2 * rate)
	if err := second.saves.Commit(t.Context(), second.step().Save); !errors.Is(err, store.ErrConflict) {
		t.Errorf("got %v", err)
	}
}

func TestDurableCommandIsAnsweredOnlyAfterItsOwnSave(t *testing.T) {
	r := start(t, sim.Kind{})
	seat, _ := r.settle("ann")
	r.buy(seat, 1)
	same(t, "answers at once", r.step().ReliableMessages, nil)
	r.buy(seat, 2) // too late for the save in flight
	same(t, "answers while it is in flight", r.step().ReliableMessages, nil)

	for serial, stored := range [][]int{{1}, {1, 2}} {
		same(t, "answers in the save", r.unsaved[0].CommandResults, []tick.ReliableMessage{{To: []tick.Seat{seat}, Command: uint64(serial + 1)}})
		r.commit()
		same(t, "stored", r.storedItems(), stored)
		same(t, "answers in a tick", r.step().ReliableMessages, nil)
	}
}

func TestWorldPausesAfterThirtySecondsUnsavedAndLosesNothing(t *testing.T) {
	var made, rang int
	r := start(t, sim.Kind{
		Systems:  []sim.System{func(w *sim.World) { made++; w.Spawn(Item{made}) }},
		Handlers: []sim.Handler{sim.OnTimer(func(*sim.World, sim.Entity, Alarm) { rang++ })},
	})
	seat, _ := r.settle("ann")
	sim.After(r.w, 0, 35*time.Second, Alarm{})
	before := made
	for range 60 * rate {
		r.step()
	}
	same(t, "ticks that ran", made-before, 30*rate)
	same(t, "alarms in the pause", rang, 0)

	r.buy(seat, 1000)
	r.join("bob")
	out := r.step()
	same(t, "why bob was refused", out.Left[0].Cause, tick.Unsaved)
	if why := out.ReliableMessages[0].Error; !strings.Contains(why, "save") {
		t.Errorf("the command got %q", why)
	}

	r.commit()
	r.join("bob")
	r.run(10*rate + 1)
	same(t, "players", len(r.w.Players()), 2)
	same(t, "alarms", rang, 1)
	same(t, "items", len(r.awake()), made)
	r.in.Flush = 1
	r.run(1)
	same(t, "stored", r.storedItems(), r.awake())
}

func TestPauseForTheStoreIsNeitherBroughtOnNorPutOffByAJumpOfTheDate(t *testing.T) {
	for _, jump := range []time.Duration{time.Hour, -10 * time.Minute} {
		ran := 0
		r := start(t, sim.Kind{Systems: []sim.System{func(*sim.World) { ran++ }}})
		r.settle("ann")
		ran = 0
		for i := range 60 * rate {
			r.step()
			if i == 2*rate {
				r.in.Date += jump.Milliseconds()
			}
		}
		same(t, "ticks that ran", ran, 30*rate)
	}
}

func TestWorldThatHasIdledForThirtySecondsUnsavedRefusesAJoin(t *testing.T) {
	r := start(t, sim.Kind{})
	for !r.step().CanIdle {
	}
	r.in.Date += 30_000
	r.join("ann")
	same(t, "why ann was refused", r.step().Left[0].Cause, tick.Unsaved)
}

func TestPauseForTheStoreIsNotRestored(t *testing.T) {
	r := start(t, sim.Kind{})
	for range 31 * rate {
		r.step()
	}
	r.in.Stop = true
	r.run(1)
	stopped := r.w.Now()
	r.crash()
	r.run(rate)
	same(t, "time since", r.w.Now().Sub(stopped), time.Second)
}
