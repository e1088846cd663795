package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// flight is a director and two ships, with someone at the first one's damage control.
type flight struct {
	*orrerytest.Game
	t                *testing.T
	director, damage *orrerytest.Player
	ship, other      sim.Entity
}

func start(t *testing.T) *flight {
	f := &flight{Game: orrerytest.Start(t, game), t: t}
	f.director = f.seat("director", chair)
	f.do(f.director, Launch{"Second"})
	ships := seen[Simulator](f.director)
	f.ship, f.other = ships[0], ships[1]
	f.damage = f.seat("damage", Station{f.ship, Damage})
	return f
}

func (f *flight) seat(name sim.PlayerID, at Station) *orrerytest.Player {
	f.t.Helper()
	p := f.Join(name)
	f.do(p, Sit{at})
	return p
}

func (f *flight) do(p *orrerytest.Player, command any) {
	f.t.Helper()
	if err := p.Command(command); err != nil {
		f.t.Fatalf("%+v: %v", command, err)
	}
}

func (f *flight) refused(p *orrerytest.Player, command any, reason string) {
	f.t.Helper()
	if err := p.Command(command); err == nil || !strings.Contains(err.Error(), reason) {
		f.t.Errorf("%+v gave %v, want %q", command, err, reason)
	}
}

// form makes a team and returns it.
func (f *flight) form(p *orrerytest.Player, with Changes) sim.Entity {
	f.t.Helper()
	f.do(p, FormTeam{with})
	return slices.Max(seen[Team](p))
}

func seen[T any](p *orrerytest.Player) (entities []sim.Entity) {
	for e := range client.All[T](p.View()) {
		entities = append(entities, e)
	}
	slices.Sort(entities)
	return entities
}

func get[T any](p *orrerytest.Player, e sim.Entity) T {
	value, _ := client.Get[T](p.View(), e)
	return value
}

// named returns the first entity in view with the given component.
func named[T comparable](p *orrerytest.Player, want T) sim.Entity {
	all := seen[T](p)
	return all[slices.IndexFunc(all, func(e sim.Entity) bool { return get[T](p, e) == want })]
}

func roster(p *orrerytest.Player, team sim.Entity) string {
	var names []string
	for _, e := range seen[Officer](p) {
		if o := get[Officer](p, e); o.Team == team {
			names = append(names, o.Name)
		}
	}
	return strings.Join(names, " ")
}

func officers(list ...sim.Entity) sim.Optional[sim.List[sim.Entity]] {
	return sim.Some(sim.ListOf(list...))
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
