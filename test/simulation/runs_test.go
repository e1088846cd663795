package simulation_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/test/simulation/clockwork"
)

// run is a world from when a server opens it until it closes or fails.
type run struct {
	id      sim.WorldID
	server  *server
	world   *sim.World
	ticked  time.Time
	players []sim.PlayerID    // who have been in it
	sights  map[uint64]sights // by tick
	fate    fate              // how it is to fail
	last    uint64            // the tick that it last ran

	stuckIn   *gameCall // The call that it never finished.
	blocked   *gameCall // The call that it must not make, since the run before got stuck in it.
	unblocked bool      // It made that call all the same.

	// A spoiled run failed, or its server did, so its last ticks may be undone.
	spoiled   bool
	recovered bool         // A replay of its journal has committed commands that its saves lacked.
	mayLose   bool         // Its journal was torn or could not be replayed, so even commands that it answered may be undone.
	node      store.NodeID // 0 on a lone server
	void      bool         // it opened on a node that had been expelled
}

// expelled reports whether the run's node has been. One that thaws may tick before it finds out, but it takes nothing from others.
func (r *run) expelled() bool {
	return r.node != 0 && !slices.ContainsFunc(must(r.server.db.Member.Nodes(context.Background())), func(n store.Node) bool { return n.ID == r.node })
}

func (r *run) String() string { return fmt.Sprint(r.id, " on ", r.server.address) }

// runs knows which run has each world and each player.
type runs struct {
	all       []*run                // in order of opening
	relapses  map[sim.WorldID]int   // how many more runs of each are to fail at once
	holders   map[sim.PlayerID]*run // that each joined last
	overlaps  []overlap
	rollbacks []overlap // Each run whose last ticks a later one did not start from.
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
	if earlier := s.runs.latest(r.id); earlier != nil {
		s.follow(r, earlier)
	}
	s.note("%s opens at tick %d", r, w.Tick())
	s.runs.all = append(s.runs.all, r)
	return r
}

// follow takes a run that has just opened, and the one before it.
func (s *story) follow(r, earlier *run) {
	s.runs.inherit(r, earlier)
	if earlier.server.site != r.server.site {
		s.count("world on another server")
	}
	if first := r.world.Tick(); first <= earlier.last && !r.void && slices.Contains(lasting, r.id.String()) {
		what := fmt.Sprintf("tick %d was the last, and %s began with tick %d", earlier.last, r, first)
		s.runs.rollbacks = append(s.runs.rollbacks, overlap{earlier, what})
	}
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

func (rs *runs) spoil(s *server) {
	for _, r := range rs.all {
		r.spoiled = r.spoiled || r.server == s
	}
}

// ticked is every world's last system.
func (s *story) ticked(w *sim.World) {
	r, rs := s.runOf(w), &s.runs
	r.last = w.Tick()
	s.checkStains(r)
	r.ticked = time.Now()
	if rs.latest(r.id) != r {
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
	r.players = append(r.players, w.PlayerID(player))
	r.look() // A player can join in a tick that is stalled on a save, in which no system runs.
	if !r.expelled() {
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
	for _, o := range s.runs.rollbacks {
		if !o.run.spoiled {
			s.fail("containment", "%s went back, though only game code had failed: %s", o.run, o.what)
		}
	}
	for _, r := range s.runs.all {
		if r.unblocked && !r.server.lapsed { // A lease that is lost ends a stuck tick before the watchdog blames it.
			s.fail("containment", "%s made the call that its last run had got stuck in", r)
		}
	}
}
