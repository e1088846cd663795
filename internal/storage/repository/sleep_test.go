package repository_test

import (
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

var home, far = space.Vec{X: 5, Y: 5}, space.Vec{X: 505, Y: 5}

// fill puts some items in each new sector.
func fill(count int) sim.Handler {
	return sim.OnSector(func(w *sim.World, s sim.Sector, first bool) {
		for i := 0; first && i < count; i++ {
			w.Spawn(Item{}, sim.Position(s.Min))
		}
	})
}

func TestWakingAndSleepingWriteNothing(t *testing.T) {
	r := start(t, sim.Kind{Large: true, Handlers: []sim.Handler{fill(2)}})
	seat, _ := r.settle("ann")
	r.leave(seat)
	r.run(2 * idle)
	same(t, "items awake", len(r.awake()), 0)

	seat = r.join("ann")
	saves := r.run(2 * rate)
	same(t, "items woken", len(r.awake()), 50)
	r.leave(seat)
	same(t, "written, for ann's coming and going", written(append(saves, r.run(2*idle)...)), 2)
}

func TestNoQueryRayOrBroadcastLoads(t *testing.T) {
	g := gameOf(sim.Kind{Large: true})
	g.Types = append(g.Types, motion.Types())
	r := startOn(t, memory.New(), g, "0")
	r.w.Spawn(Item{1}, sim.Position(far), motion.Round(1))
	_, ann := r.settle("ann")
	r.run(2 * idle)

	same(t, "within", r.w.Within(far, 1e6), []sim.Entity{ann})
	same(t, "overlapping", motion.Overlapping(r.w, far, 100), nil)
	hit, _ := motion.Ray(r.w, home, far, 0, nil)
	same(t, "hit", hit.Entity, 0)
	same(t, "unloaded", r.w.Unloaded(far), true)
	sim.SendNear(r.w, ann, 1e6, Alarm{})
	sim.Broadcast(r.w, Alarm{})
	same(t, "loads", r.step().Loads, nil)
}

func TestColdArrivalIsToldAtOnceAndFilledNearestFirst(t *testing.T) {
	var opened []tick.Sector
	r := start(t, sim.Kind{Large: true, Handlers: []sim.Handler{fill(40), sim.OnSector(func(_ *sim.World, s sim.Sector, _ bool) {
		opened = append(opened, tick.Sector{X: int32(s.X), Y: int32(s.Y)})
	})}})
	arrive := func(centre tick.Sector) {
		t.Helper()
		nearestFirst := func(sectors []tick.Sector) bool {
			ring := func(s tick.Sector) int { return int(max(s.X-centre.X, centre.X-s.X, s.Y-centre.Y, centre.Y-s.Y)) }
			return len(sectors) == 25 && slices.IsSortedFunc(sectors, func(a, b tick.Sector) int { return ring(a) - ring(b) })
		}
		out := r.step()
		same(t, "the view, with nothing loaded", out.Views[0].Place, tick.Place{Sector: centre, Placed: true})
		same(t, "asked for nearest first", nearestFirst(out.Loads), true)
		r.load()
		slices.Reverse(r.in.Sectors)
		opened = nil
		r.step()
		same(t, "one tick woke only some", len(opened) < 25, true)
		r.run(25)
		same(t, "woken nearest first", nearestFirst(opened), true)
	}
	r.join("ann")
	arrive(tick.Sector{})
	r.w.Teleport(r.w.PlayerEntity("ann"), far)
	arrive(tick.Sector{X: 50})
}

func TestSectorFallingAsleepIsNotLoadedBeforeItsSave(t *testing.T) {
	r := start(t, sim.Kind{Large: true})
	_, ann := r.settle("ann")
	r.w.Teleport(ann, far)
	r.step()
	item := r.w.Spawn(Item{1}, sim.Position(home))
	for range 2 * idle { // while the store commits nothing
		r.step()
		r.load()
	}
	same(t, "alive once asleep", r.w.Alive(item), false)

	r.w.Teleport(ann, home)
	for range rate {
		r.step()
		r.load()
	}
	same(t, "unloaded while the store is behind", r.w.Unloaded(home), true)
	r.run(rate)
	same(t, "awake", r.awake(), []int{1})
}

func TestSectorLeftBeforeItsLoadArrivesKeepsItsContents(t *testing.T) {
	r := start(t, sim.Kind{Large: true})
	r.w.Spawn(Item{1}, sim.Position(far))
	r.run(2 * idle)
	r.w.Spawn(Item{2}, sim.Position(far))
	for range 3 * idle { // while the store loads nothing
		r.step()
		r.commit()
	}
	same(t, "stored meanwhile", r.storedItems(), []int{1, 2})
	r.run(2 * idle)
	same(t, "awake", r.awake(), nil)
	same(t, "stored", r.storedItems(), []int{1, 2})
}

func TestItemCarriedOverABorderAsItsSectorIsDroppedExistsOnce(t *testing.T) {
	for _, direction := range []string{"out", "in"} {
		for early := range 3 {
			for crashAfter := range 3 * rate {
				r := start(t, sim.Kind{Large: true})
				_, ann := r.settle("ann")
				from, to := at(-15, 5), at(-5, 5) // the first is in the column that ann leaves behind
				if direction == "in" {
					from, to = to, from
				}
				cart, item := r.w.Spawn(from), r.w.Spawn(Item{1})
				must(t, r.w.SetParent(item, cart))
				r.w.Add(ann, at(15, 5))
				r.run(idle - early)
				r.w.Add(cart, to)
				for i := range crashAfter {
					r.step()
					if i%3 == 2 {
						r.commit()
					}
				}
				same(t, "dropped", r.w.Unloaded(space.Vec{X: -15, Y: 5}), crashAfter > early)
				r.crash()
				same(t, "stored", r.storedItems(), []int{1})
				_, ann = r.settle("ann")
				r.w.Teleport(ann, home)
				r.run(rate)
				same(t, "awake", r.awake(), []int{1})
			}
		}
	}
}

func TestMemoryFollowsWhatIsAwake(t *testing.T) {
	r := start(t, sim.Kind{Large: true, Handlers: []sim.Handler{fill(4)}})
	_, ann := r.settle("ann")
	walk := func() (slots int) {
		for range 100 {
			sim.Col[sim.Position](r.w).Mut(ann).X += 10
			r.run(2)
		}
		return len(r.core.Table().IDs())
	}
	slots := walk()
	same(t, "slots after twice the way", walk(), slots)
	r.run(2 * idle)
	same(t, "items awake", len(r.awake()), 25*4)
	same(t, "items stored", len(r.storedItems()), 205*5*4)
	r.crash()
	same(t, "entities that a start loads", r.core.Table().Len(), 0)
}

func TestUnreadableSectorStaysUnloadedAndIsNotWrittenOver(t *testing.T) {
	r := start(t, sim.Kind{Large: true, Persistent: true})
	r.w.Spawn(Item{1}, sim.Position(home))
	r.run(2 * idle)
	name := tick.WorldID{Kind: "land", Key: "0"}
	stored, _, err := r.store.World(t.Context(), name)
	must(t, err)
	stored.Serial++
	damaged := []store.Row{{Home: 1 << 31, Data: []byte("junk")}} // of sector 0, 0
	must(t, r.store.Commit(t.Context(), store.Change{World: &store.WorldChange{WorldRecord: stored, Rows: damaged}}))

	r.crash()
	r.join("ann")
	r.w.Spawn(Item{2}, sim.Position(home))
	r.step()
	loaded, unreadable, err := r.saves.Sectors(t.Context(), r.wanted)
	must(t, err)
	same(t, "reported", unreadable != nil, true)
	r.in.Sectors, r.wanted = loaded, nil
	r.run(2 * idle)
	same(t, "unloaded, there and next door", []bool{r.w.Unloaded(home), r.w.Unloaded(space.Vec{X: 15})}, []bool{true, false})
	rows, err := r.store.Rows(t.Context(), name, []int64{damaged[0].Home})
	must(t, err)
	same(t, "its rows", rows, damaged)
}
