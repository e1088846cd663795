package undotest

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
)

// TestMovedWorldKeepsWhatASaveLacks stops the random game, and goes on from its checkpoint with new
// seats. One player does not come along, another's character is migrated, and in a saved world
// a third's is written meanwhile.
func TestMovedWorldKeepsWhatASaveLacks(t *testing.T) {
	moved := 0
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			arrivals := map[string]arrival{}
			r := newCheckpointed(t, seed, arrivals)
			s := &server{Rand: newRand(mix(seed), 2), twin: r.run, arrivals: arrivals, date: 1_900_000_000_000}
			r.startFromStore()
			s.open()
			last := r.playAndStop(s, 10+s.IntN(25))
			if !r.world.CanMove() {
				return // The game has closed it.
			}
			moved++
			r.move(s, last)
			r.playAndStop(s, 10)
			r.checkStore()
		})
	}
	if *seeds >= usualSeeds && moved < usualSeeds/2 {
		t.Errorf("only %d worlds moved", moved)
	}
}

// TestEntityInTheSlotOfOneWhoStayedBehindTellsNothingOfThem compares two moves, which differ only in
// where the player stood who does not come along.
func TestEntityInTheSlotOfOneWhoStayedBehindTellsNothingOfThem(t *testing.T) {
	firstFrame := func(x float64) *tick.Frame {
		kind := sim.Kind{Name: "town", SeeAll: true, Unsaved: true}
		kind.Handlers = []sim.Handler{sim.OnJoin(func(w *sim.World, e sim.Entity) { w.Add(e, sim.Position{X: x}) })}
		kind.Systems = []sim.System{func(w *sim.World) {
			if len(w.Players()) == 0 {
				w.Spawn(sim.Position{X: 5})
			}
		}}
		compiled, err := game.Compile(sim.Game{Name: "test", Worlds: []sim.Kind{kind}})
		if err != nil {
			t.Fatal(err)
		}
		config := world.Config{Kind: compiled.Kinds[0], Key: "0", Instance: 1}
		w := world.New(compiled, config)
		w.Step(tick.In{Joins: []tick.Join{{Seat: 1, Player: "ann"}}})
		config.Checkpoint, config.Moved = w.Checkpoint(), true
		return world.New(compiled, config).Step(tick.In{}).Frame
	}
	if near, far := firstFrame(10), firstFrame(20); len(near.Changes) == 0 || !reflect.DeepEqual(near, far) {
		t.Errorf("the frames are\n%+v\n%+v", near, far)
	}
}

func (r *checkpointed) playAndStop(s *server, ticks int) *tick.Out {
	for {
		ticks--
		in := s.inbox()
		if ticks == 0 {
			in.Stop = true
			in.Flush = 1
		}
		out := r.step(in, ticks > 2)
		s.hear(out)
		if out.Closed {
			return out
		}
	}
}

// move checks the first tick on the new node, in which the world is paused so that no system runs.
func (r *checkpointed) move(s *server, last *tick.Out) {
	before := r.throughBytes(r.world.Checkpoint())
	snapshot := r.store.snapshot()
	if last.Handover != nil {
		snapshot = &last.Handover.Snapshot
		for _, held := range last.Handover.Characters {
			r.store.characters[held.Player] = held
		}
	}
	if err := world.CheckArrival(r.compiled.Kinds[0], before, snapshot); err != nil {
		r.t.Error(err)
	}
	snapshot.Header.Tick++
	if world.CheckArrival(r.compiled.Kinds[0], before, snapshot) == nil {
		r.t.Error("a checkpoint was accepted although the world has been saved since")
	}
	const absent, rewritten, rewrittenVersion = "ann", "bob", 1000
	delete(r.store.characters, absent)
	if held, ok := r.store.characters[rewritten]; ok && !r.home.Unsaved {
		held.Character.Version = rewrittenVersion
		r.store.characters[rewritten] = held
	}
	const migrated = "cat"
	if held, ok := r.store.characters[migrated]; ok {
		root := &held.Character.Entities[0]
		root.Components = append(without(root.Components, isSlab), &Slab{Cells: [12]int{migratedCell}})
	}
	stays := func(p tick.Player) bool {
		return !p.Spectator && p.ID != absent && p.ID != migrated && (p.ID != rewritten || r.home.Unsaved)
	}

	// The sectors that are ready would run OnSector, which may change anything.
	handlersRun := before.Sectors != nil && len(before.Sectors.Ready) > 0
	if before.Sectors != nil && slices.ContainsFunc(before.Sectors.Known, hasFailed) {
		handlersRun = true
	}
	r.start(world.Config{Checkpoint: before, Moved: true})
	r.loads = nil
	s.numbers = 0
	if len(before.Players) > 0 {
		s.numbers = uint64(before.Players[0].Seat) - 1 // The new seats get numbers that the old ones had.
	}
	s.open()
	in := inbox{In: s.next}
	s.next = tick.In{}
	in.Date = s.date
	in.Orders = []tick.AdminOrder{{Action: tick.Pause}}
	out := r.step(in, true)
	s.hear(out)
	s.next.Orders = []tick.AdminOrder{{Action: tick.Resume}}
	after := r.world.Checkpoint()

	if len(out.Entered) != len(in.Joins) {
		r.t.Errorf("%d players joined, and %d entered", len(in.Joins), len(out.Entered))
	}
	if !r.home.Unsaved && (out.Save == nil || out.Save.Number != 1) {
		r.t.Errorf("the first tick saved %+v, want save 1", out.Save)
	}
	if after.Sectors != nil {
		checkLoads(r.t, after.Sectors, out.Loads)
	}
	if handlersRun {
		return
	}
	gone := map[uint64]bool{}
	for _, p := range before.Players {
		gone[p.Entity] = !stays(p)
		if !stays(p) && p.ID != rewritten && p.ID != migrated && r.world.Table().Awake(ecs.ID(p.Entity)) {
			r.t.Errorf("%s is still in the world", p.ID)
		}
	}
	want, got := transientsOf(before, gone), transientsOf(after, gone)
	for id := range want {
		if _, awake := got[id]; !awake && r.home.Large {
			delete(want, id) // Its sector has fallen asleep.
		}
	}
	sameFacts(r.t, out.Tick, []fact{{"the slots and the heat", got}}, []fact{{"the slots and the heat", want}})
	for _, p := range after.Players {
		slab := sim.Col[Slab]((*sim.World)(r.world)).Get(sim.Entity(p.Entity))
		if p.ID == migrated && slab.Cells[0] != migratedCell {
			r.t.Errorf("%s's character has missed its migration", p.ID)
		}
		if p.ID == rewritten && !r.home.Unsaved && p.Version <= rewrittenVersion {
			r.t.Errorf("%s's character is not the one from the store", p.ID)
		}
	}
}

func hasFailed(s tick.KnownSector) bool { return s.Opened && (s.Quarantined != 0 || !s.Generated) }

// migratedCell is what a character migration puts in a Slab.
const migratedCell = 777_777

func isSlab(component any) bool {
	_, is := component.(*Slab)
	return is
}

// transientsOf describes the slot and the Heat of each entity whose root is not among those that are gone.
func transientsOf(c *tick.Checkpoint, gone map[uint64]bool) map[uint64]string {
	described, parents := map[uint64]string{}, map[uint64]uint64{}
	slot := uint32(0)
	for _, e := range c.Entities {
		for slices.Contains(c.FreeSlots, slot) {
			slot++
		}
		described[e.ID] = fmt.Sprint("slot ", slot)
		slot++
		for _, component := range e.Components {
			switch component := component.(type) {
			case *Heat:
				described[e.ID] += fmt.Sprint(", heat ", component.Degrees)
			case *world.Parent:
				parents[e.ID] = uint64(component.Entity)
			}
		}
	}
	maps.DeleteFunc(described, func(id uint64, _ string) bool {
		for parents[id] != 0 {
			id = parents[id]
		}
		return gone[id]
	})
	return described
}

// checkLoads makes sure that no sector waits for a load that only the old node knew of.
func checkLoads(t *testing.T, sectors *tick.SectorsState, loads []tick.Sector) {
	coming := slices.Concat(loads, sectors.Postponed)
	for _, ready := range sectors.Ready {
		coming = append(coming, ready.Sector)
	}
	for _, known := range sectors.Known {
		if !known.Awake && !slices.Contains(coming, known.Sector) {
			t.Fatalf("sector %v is neither awake nor on its way", known.Sector)
		}
	}
}

// checkStore makes sure that the saves of both nodes add up to what the world has, with each entity once.
func (r *checkpointed) checkStore() {
	if r.home.Unsaved {
		return
	}
	homes := []tick.Place{{}}
	for _, at := range r.world.AwakeSectors() {
		homes = append(homes, tick.Place{Sector: at, Placed: true})
	}
	var stored []tick.Entity
	for _, home := range homes {
		stored = append(stored, r.store.entitiesAt(home)...)
	}
	slices.SortFunc(stored, func(a, b tick.Entity) int { return int(a.ID) - int(b.ID) })
	if len(stored) > 0 { // The last save of a run also has a note for the next, which is no part of the world.
		var timers []tick.Timer
		for _, t := range stored[0].Timers {
			if reflect.TypeOf(t.Event).Elem().Name() != "absentNote" {
				timers = append(timers, t)
			}
		}
		stored[0].Timers = timers
	}
	entities, characters := r.world.Contents()
	want, got := []fact{{"the rows", entities}}, []fact{{"the rows", stored}}
	for _, held := range characters {
		want = append(want, fact{held.Player, held.Character.Entities})
		got = append(got, fact{held.Player, r.store.characters[held.Player].Character.Entities})
	}
	sameFacts(r.t, r.world.Tick(), got, want)
}
