package repository_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
	"github.com/orrery/orrery/sim"
)

// parkedPost makes a post that the rig's world sent to a player, and that a handler failed on.
func (r *rig) parkedPost(id, sender, to string, event any) tick.Post {
	post := tick.Post{ID: id, To: tick.Address{Player: to}, Event: event}
	post.From = r.core.ID()
	post.Sender = sender
	return rules.ParkPost(post, "OnPost failed: a secret")
}

func (r *rig) park(posts ...tick.Post) {
	r.t.Helper()
	must(r.t, r.repo.StorePosts(r.t.Context(), posts))
}

// parked describes the oldest parked posts, sorted.
func (r *rig) parked() (lines []string) {
	r.t.Helper()
	posts, _, err := r.repo.ParkedPosts(r.t.Context())
	must(r.t, err)
	for _, p := range posts {
		lines = append(lines, fmt.Sprintf("%v from %s to %s: %s", p.Event, p.Sender, p.Addressee, p.Reason))
	}
	slices.Sort(lines)
	return lines
}

func (r *rig) erase(player string) {
	r.t.Helper()
	_, err := r.repo.Erase(r.t.Context(), player)
	must(r.t, err)
}

func TestErasureKeepsTheParkedPostsThatAreOwedToOthers(t *testing.T) {
	r := start(t, sim.Kind{})
	r.park(
		r.parkedPost("1", "ann", "bob", &Parcel{1}),
		r.parkedPost("2", "bob", "ann", &Parcel{2}),
		r.parkedPost("3", "ann", "ann", &Parcel{3}),
		r.parkedPost("4", "ann", "bob", &Alarm{4}),
		r.parkedPost("5", "bob", "cy", &Parcel{5}),
	)
	r.erase("ann")
	same(t, "parked", r.parked(), []string{
		"&{1} from _erased to bob: OnPost failed: (erased)",
		"&{2} from bob to _erased: OnPost failed: (erased)",
		"&{5} from bob to cy: OnPost failed: a secret",
	})
	r.erase("bob")
	same(t, "parked once both are erased", r.parked(), []string{
		"&{5} from _erased to cy: OnPost failed: (erased)",
	})
}

// interruptedStore calls a function just before it erases a player for the first time.
type interruptedStore struct {
	store.Store
	beforeErase func()
}

func (s *interruptedStore) Commit(ctx context.Context, change store.Change) error {
	if interrupt := s.beforeErase; interrupt != nil && len(change.Erase) > 0 {
		s.beforeErase = nil
		interrupt()
	}
	return s.Store.Commit(ctx, change)
}

func TestErasureReachesAPostThatIsParkedMeanwhile(t *testing.T) {
	s := &interruptedStore{Store: memory.New()}
	r := startOn(t, s, gameOf(sim.Kind{}), "0")
	s.beforeErase = func() { r.park(r.parkedPost("1", "ann", "bob", &Parcel{1})) }
	r.erase("ann")
	same(t, "parked", r.parked(), []string{"&{1} from _erased to bob: OnPost failed: (erased)"})
}

// startWithQuarantine has a command of ann's emit a durable and a plain event, whose handlers fail.
func startWithQuarantine(t *testing.T) *rig {
	type Sell struct{ Serial int }
	g := gameOf(sim.Kind{Handlers: []sim.Handler{
		sim.OnCommand(func(w *sim.World, _ sim.Entity, s Sell) error {
			sim.Emit(w, Parcel(s))
			sim.Emit(w, Alarm{s.Serial})
			return nil
		}),
		sim.OnEvent(func(*sim.World, Parcel) { panic("a secret") }),
		sim.OnEvent(func(*sim.World, Alarm) { panic("a secret") }),
	}})
	g.Types = append(g.Types, sim.Command[Sell]("sell"))
	r := startOn(t, memory.New(), g, "0")
	seat, _ := r.settle("ann")
	r.in.Acts = append(r.in.Acts, tick.Act{Seat: seat, Kind: tick.Command, Type: 1, Number: 1, Value: &Sell{7}})
	r.stepWithFailures()
	r.leave(seat)
	r.run(2 * rate)
	same(t, "quarantined", r.core.Quarantined(), 2)
	return r
}

func (r *rig) stepWithFailures() tick.Out {
	out := r.core.Step(r.in)
	r.in = tick.In{Date: r.in.Date + 1000/rate, Saved: r.in.Saved}
	if out.Save != nil {
		r.unsaved = append(r.unsaved, out.Save)
	}
	return out
}

func TestErasureKeepsAQuarantinedDurableEventWithoutThePlayer(t *testing.T) {
	r := startWithQuarantine(t)
	r.erase("ann")
	r.run(2 * rate)
	r.crash()
	var items []string
	for _, item := range r.core.Quarantine() {
		items = append(items, fmt.Sprintf("%v %q %s", item.Value, item.Call.Player, item.Reason))
	}
	same(t, "quarantined", items, []string{`&{7} "" (erased)`})
}

func TestErasureThatWaitsForAWorldSparesTheLaterPostsOfAPlayerWhoCameBack(t *testing.T) {
	r := startWithQuarantine(t)
	r.erase("ann")
	r.park(r.parkedPost("1", "ann", "bob", &Parcel{1}))
	want := r.parked()
	_, err := r.repo.ReturnAll(t.Context(), r.core.ID())
	must(t, err)
	same(t, "parked while the world cannot run", r.parked(), want)
	r.run(2 * rate)
	same(t, "parked once it has run", r.parked(), want)
}

func TestErasureReachesWhatItsWorldHasParkedFromTheQuarantineSince(t *testing.T) {
	r := startWithQuarantine(t)
	r.erase("ann")
	post := r.parkedPost("1", "ann", "", &Parcel{1})
	post.Addressee.World = r.core.ID()
	r.park(post)
	r.run(2 * rate)
	same(t, "parked", r.parked(), []string{"&{1} from _erased to land/0: OnPost failed: (erased)"})
}

func TestUnhandledTimerOfAnOrdinaryEntityIsNotTakenForAPlayers(t *testing.T) {
	r := start(t, sim.Kind{Handlers: []sim.Handler{sim.OnTimer(func(*sim.World, sim.Entity, Alarm) {})}})
	e := r.w.Spawn(Item{1})
	sim.After(r.w, e, 3*time.Second, Alarm{1})
	r.run(2 * rate)
	r = startOn(t, r.store, gameOf(sim.Kind{}), "0")
	for range 4 * rate {
		r.stepWithFailures()
	}
	items := r.core.Quarantine()
	same(t, "quarantined", len(items), 1)
	// Without an entity in its call, an item is parked as a character's when its world is deleted.
	same(t, "the call's entity", items[0].Call.Entity, uint64(e))
}
