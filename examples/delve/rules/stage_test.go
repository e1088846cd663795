package rules

import (
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

type player = orrerytest.Player

var delve = sync.OnceValue(func() sim.Game {
	maps, err := LoadMaps(os.DirFS(".."))
	if err != nil {
		panic(err)
	}
	return Game(maps)
})

// hall is an open spot in the dungeon.
var hall = space.Vec{X: 448, Y: 456}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, reason string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want a refusal with %q", err, reason)
	}
}

// mine returns a component of a player's entity, as their client sees it.
func mine[T any](p *player) T {
	component, _ := client.Get[T](p.View(), p.Entity())
	return component
}

// first returns the first entity with the given component.
func first[T comparable](w *sim.World, want T) sim.Entity {
	for e := range sim.Join(sim.Col[T](w)) {
		if sim.Col[T](w).Get(e) == want {
			return e
		}
	}
	return 0
}

// carried returns an item that a player carries, or 0.
func carried(p *player, kind ItemKind) sim.Entity {
	for _, item := range contents(p.World(), p.Entity()) {
		if is(p.World(), item, kind) {
			return item
		}
	}
	return 0
}

func moveTo(p *player, e sim.Entity) { p.World().Teleport(p.Entity(), p.World().Position(e)) }

// visit goes up to the first thing with a component, and uses it.
func visit[T comparable](t *testing.T, p *player, thing T) {
	t.Helper()
	e := first(p.World(), thing)
	moveTo(p, e)
	must(t, p.Command(Use{Target: e}))
}

// until runs the game until a player sees a world of some kind.
func until(t *testing.T, g *orrerytest.Game, p *player, kind string) {
	t.Helper()
	for ticks := 0; p.View().World().Kind != kind; ticks++ {
		if ticks > 300 {
			t.Fatalf("still in %v after 10 s, want %s", p.View().World(), kind)
		}
		g.Step(1)
	}
}

// descend takes players through the queue, into a dungeon that has been cleared of monsters.
func descend(t *testing.T, g *orrerytest.Game, party ...*player) *sim.World {
	t.Helper()
	for _, p := range party {
		visit(t, p, Resident{Warden})
	}
	until(t, g, party[0], RunKind)
	w := party[0].World()
	for monster := range sim.Join(sim.Col[Monster](w)) {
		w.Destroy(monster)
	}
	g.Step(1)
	return w
}

func pairInDungeon(t *testing.T) (g *orrerytest.Game, w *sim.World, ann, bob *player) {
	g = orrerytest.Start(t, delve())
	ann, bob = g.Join("ann"), g.Join("bob")
	return g, descend(t, g, ann, bob), ann, bob
}

// plunder has a player find a gem and some gold where they stand.
func plunder(t *testing.T, p *player, gold int) {
	t.Helper()
	w := p.World()
	spot := sim.Position(w.Position(p.Entity()))
	spawnCoin(w, spot, gold)
	spawnLoot(w, spot, Gem)
	for item := range sim.Join(sim.Col[Loot](w), sim.Col[sim.Position](w)) {
		must(t, p.Command(PickUp{Item: item}))
	}
}

// escape pulls the lever, takes the stairs and waits to be home.
func escape(t *testing.T, g *orrerytest.Game, party ...*player) {
	t.Helper()
	visit(t, party[0], Fixture{Kind: Lever})
	for _, p := range party {
		moveTo(p, first(p.World(), Fixture{Kind: Stairs}))
	}
	until(t, g, party[0], HubKind)
	g.Run(200 * time.Millisecond)
}
