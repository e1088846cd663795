package simulation_test

import (
	"net/http"
	"net/http/httptest"
	"runtime"
	"time"

	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
)

// This file has the failures that end a world's run. The witness brings them about, so a replay runs that tick to its end.

// How a run is made to fail, and where.
const (
	exits, sticks, losesCore = "by exiting", "stuck", "with a lost core"
	inSystem, inCommand      = "in a system", "in a command"
)

type fate struct{ how, where string }

// gameCall is the system that meets fates, if it is zero, or else one player's commands of one type.
type gameCall struct {
	player  sim.PlayerID
	durable bool
}

func (c gameCall) where() string {
	if c.player == "" {
		return inSystem
	}
	return inCommand
}

func (rs *runs) doom(how string) {
	if r := rs.any(); r != nil {
		r.fate = fate{how, pick(inSystem, inCommand)}
	}
}

// condemn has a world fail in three runs, which stops it if they are on one server.
func (rs *runs) condemn() {
	if r := rs.any(); r != nil {
		r.fate = fate{exits, inSystem}
		rs.relapses[r.id] = 2
	}
}

// inherit gives a new run what the last one of its world has left to it.
func (rs *runs) inherit(r, earlier *run) {
	if rs.relapses[r.id] > 0 {
		rs.relapses[r.id]--
		r.fate = fate{exits, inSystem}
	}
	if earlier.server == r.server { // The word of a stuck call is only in that server's memory.
		r.blocked = earlier.stuckIn
	}
}

// excuseBlocks comes before an operator may lift a world's blocks.
func (rs *runs) excuseBlocks(id sim.WorldID) {
	for _, r := range rs.all {
		if r.id == id {
			r.blocked, r.stuckIn = nil, nil
		}
	}
}

// tempted is a system apart from ticked, since it may be blocked.
func (s *story) tempted(w *sim.World) { s.meetFate(s.runOf(w), gameCall{}) }

func (s *story) meetFate(r *run, call gameCall) {
	if r.blocked != nil && *r.blocked == call {
		r.unblocked = true
	}
	if s.calm || r.fate.where != call.where() {
		return
	}
	s.note("%s fails %s %s at tick %d", r, r.fate.how, r.fate.where, r.world.Tick())
	s.count("world failed " + r.fate.how)
	s.count("world failed " + r.fate.where)
	r.spoiled, r.ticked = true, time.Time{}
	if r.fate.how == exits {
		runtime.Goexit()
	}
	r.stuckIn = &call
	s.troubleFor(6 * time.Second) // By then the watchdog has halted the tick.
	for r.fate.how == sticks || !r.halted() {
		time.Sleep(50 * time.Millisecond)
		if r.fate.how == sticks {
			r.world.Tick() // This panics once the tick has been halted.
		}
	}
	time.Sleep(time.Second/2 + upTo(4*time.Second))
	health := httptest.NewRecorder()
	r.server.node.ServeHTTP(health, httptest.NewRequest(http.MethodGet, "/healthz", nil))
	if health.Code == http.StatusServiceUnavailable && r.server.serving() {
		s.count("unhealthy server")
	}
}

// halted reports whether any call of the engine would panic.
func (r *run) halted() bool { return (*world.World)(r.world).Table().Halted() }
