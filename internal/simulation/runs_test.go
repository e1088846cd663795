package simulation_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/simulation/clockwork"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/sim"
)

// The ways in which a world is made to fail.
const inSystem, inCommand, stuck = "in a system", "in a command", "stuck"

const doom = "doomed by the simulation"

// run is a world from when a server opens it until it closes or fails.
type run struct {
	id      sim.WorldID
	server  *server
	world   *sim.World
	ticked  time.Time
	players []sim.PlayerID    // who have been in it
	sights  map[uint64]sights // by tick
	fate    string            // how it is to fail

	// A spoiled run failed, or its server did, so its last ticks may be undone.
	spoiled bool
	node    store.NodeID // 0 on a lone server
	void    bool         // it opened on a node that had been expelled
}

// expelled reports whether the run's node has been. One that thaws may tick before it finds out, but it takes nothing from others.
func (r *run) expelled() bool {
	return r.node != 0 && !slices.ContainsFunc(must(r.server.db.Member.Nodes(context.Background())), func(n store.Node) bool { return n.ID == r.node })
}

func (r *run) String() string { return fmt.Sprint(r.id, " on ", r.server.address) }

// runs knows which run has each world and each player.
type runs struct {
	all      []*run // in order of opening
	dooms    map[sim.WorldID]int
	holders  map[sim.PlayerID]*run // that each joined last
	overlaps []overlap
}

// overlap is a run's going on with what a later one has taken. Only a spoiled one may, in the moment before it finds out.
type overlap struct {
	run  *run
	what string
}

func (s *story) runOf(w *sim.World) *run {
	for _, r := range slices.Backward(s.runs.all) {
		if r.world == w {
			return r
		}
	}
	r := &run{id: w.ID(), world: w, sights: map[uint64]sights{}, server: s.servers[clockwork.Current()]}
	r.node = r.server.db.node
	r.void = r.expelled()
	if earlier := s.runs.latest(r.id); earlier != nil && earlier.server.site != r.server.site {
		s.count("world on another server")
	}
	s.note("%s opens at tick %d", r, w.Tick())
	s.runs.all = append(s.runs.all, r)
	return r
}

func (rs *runs) latest(id sim.WorldID) *run {
	for _, r := range slices.Backward(rs.all) {
		if r.id == id && !r.void {
			return r
		}
	}
	return nil
}

// any returns a run that is ticking, or nil.
func (rs *runs) any() *run {
	ticking := slices.DeleteFunc(slices.Clone(rs.all), func(r *run) bool { return time.Since(r.ticked) > 200*time.Millisecond })
	if len(ticking) == 0 {
		return nil
	}
	return pick(ticking...)
}

// doom spares a world a third failure, which would stop it for five minutes.
func (rs *runs) doom(fate string) {
	if r := rs.any(); r != nil && rs.dooms[r.id] < 2 {
		rs.dooms[r.id]++
		r.fate = fate
	}
}

func (rs *runs) spoil(s *server) {
	for _, r := range rs.all {
		r.spoiled = r.spoiled || r.server == s
	}
}

func (s *story) meetFate(r *run, here ...string) {
	if s.calm || !slices.Contains(here, r.fate) {
		return
	}
	s.note("%s fails %s at tick %d", r, r.fate, r.world.Tick())
	s.count("world failed " + r.fate)
	if r.spoiled, r.ticked = true, (time.Time{}); r.fate == stuck {
		s.troubleFor(6 * time.Second) // until the watchdog has given the tick up
		select {}
	}
	panic(doom)
}

// ticked is every world's last system.
func (s *story) ticked(w *sim.World) {
	r, rs := s.runOf(w), &s.runs
	s.meetFate(r, inSystem, stuck)
	if r.ticked = time.Now(); rs.latest(r.id) != r {
		rs.overlaps = append(rs.overlaps, overlap{r, fmt.Sprint("tick ", w.Tick(), " came after the world had opened again")})
	}
	for _, e := range w.Players() {
		if id := w.PlayerID(e); !slices.Contains(r.players, id) { // one who is restored does not join
			s.joined(w, e)
		} else if rs.holders[id] != r {
			rs.overlaps = append(rs.overlaps, overlap{r, fmt.Sprint("tick ", w.Tick(), " had ", id, ", who had since joined ", rs.holders[id])})
		}
	}
	r.look()
}

func (s *story) joined(w *sim.World, player sim.Entity) {
	r := s.runOf(w)
	if r.players = append(r.players, w.PlayerID(player)); !r.expelled() {
		s.runs.holders[w.PlayerID(player)] = r
	}
	s.note("%s has %s in tick %d", r, w.PlayerID(player), w.Tick())
}

func (s *story) checkRuns() {
	for _, o := range s.runs.overlaps {
		if !o.run.spoiled {
			s.fail("one place", "in %s, %s", o.run, o.what)
		}
	}
}
