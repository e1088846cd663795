package simulation_test

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

// tolerance is half the step in which positions travel.
const tolerance = 0.125/2 + 1e-9

// sights is what each player and spectator ought to see after a tick, in order of entity.
type sights map[sim.Entity][]thing

type thing struct {
	entity, parent sim.Entity
	item           Item
	critter        Critter
	deeds          int
	at             sim.Position
}

func (t thing) matches(other thing) bool {
	near := math.Abs(t.at.X-other.at.X) <= tolerance && math.Abs(t.at.Y-other.at.Y) <= tolerance
	t.at = other.at
	return near && t == other
}

// look notes the sights once the tick has ended, which is before another goroutine can run. If the next tick follows at
// once, or the world has been abandoned, they stay nil.
func (r *run) look() {
	w, tick := r.world, r.world.Tick()
	r.sights[tick] = nil
	go func() {
		if !r.halted() && w.Tick() == tick {
			r.sights[tick] = sightsIn(w)
		}
	}()
}

func sightsIn(w *sim.World) sights {
	places, items, critters, deeds := sim.Col[sim.Position](w), sim.Col[Item](w), sim.Col[Critter](w), sim.Col[Deeds](w)
	entities := slices.AppendSeq(slices.Collect(sim.Join(places)), sim.Join(items, sim.Not(places)))
	slices.Sort(entities)
	all := sights{}
	for _, viewer := range slices.Concat(w.Players(), w.Spectators()) {
		all[viewer] = make([]thing, 0, len(entities))
		for _, e := range entities {
			if w.Sees(viewer, e) {
				t := thing{entity: e, parent: w.Parent(e), item: items.Get(e), critter: critters.Get(e), at: places.Get(e)}
				if e == viewer {
					t.deeds = deeds.Get(e).IDs.Len()
				}
				all[viewer] = append(all[viewer], t)
			}
		}
	}
	return all
}

func thingsIn(view *client.View) (things []thing) {
	for _, e := range view.Entities() {
		t := thing{entity: e, parent: view.Parent(e)}
		var placed, isItem bool
		t.at, placed = client.Get[sim.Position](view, e)
		t.item, isItem = client.Get[Item](view, e)
		t.critter, _ = client.Get[Critter](view, e)
		deeds, _ := client.Get[Deeds](view, e)
		t.deeds = deeds.IDs.Len()
		if placed || isItem || t.deeds > 0 {
			things = append(things, t)
		}
	}
	return things
}

// see checks a view against each run of its world that had such a tick. There are several after a rollback.
func (p *player) see(c *client.Client) {
	view := c.View()
	if c == p.client {
		p.updated = time.Now()
	}
	got, wanted := thingsIn(view), ""
	for _, r := range p.runs.all {
		all, ran := r.sights[view.Tick()]
		if r.id != view.World() || !ran {
			continue
		}
		if all == nil {
			return
		}
		for viewer, want := range all {
			if viewer != view.Self() && !p.spectator {
				continue
			}
			if slices.EqualFunc(got, want, thing.matches) {
				p.countView(c, view)
				return
			}
			wanted += fmt.Sprintf("\n%s had %v", r, want)
		}
	}
	mayBePaused := p.ridingOut && len(p.sites) == 1 // A world that cannot save for 30 s runs no system.
	if mayBePaused && wanted == "" {
		return
	}
	p.fail("views", "%s, as entity %d in tick %d of %s, saw\n%v%s", p.name, view.Self(), view.Tick(), view.World(), got, wanted)
}

func (p *player) countView(c *client.Client, view *client.View) {
	switch {
	case c.Transport() == client.WebTransport:
		p.count("view over WebTransport")
	case p.spectator:
		p.count("view of a spectator")
	case view.RolledBack():
		p.count("view rolled back")
	default:
		p.count("view of " + view.World().Kind)
	}
}
