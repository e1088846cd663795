package simulation_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/test/simulation/clockwork"
)

// scripts bring about, in place of a storm, the bugs that storms have found and that only whole servers show. Each
// counts staged if its seed let it.
var scripts = map[string]func(*story){
	"a post to nobody comes back though the node that saves it is shutting down":        (*story).giveAsTheLastNodeStops,
	"an empty match that has moved and could not be loaded is opened again and deleted": func(s *story) { s.strandAMatch() },
	"so it is if the node that was to try again leaves": func(s *story) {
		from := s.strandAMatch()
		time.Sleep(4 * time.Second) // by when the claim has been given up
		for _, site := range s.sites {
			if from != nil && site.server != from && site.server.serving() {
				site.server.stop()
			}
		}
	},
}

// giveAsTheLastNodeStops has a parcel for nobody saved by a node that is shutting down.
func (s *story) giveAsTheLastNodeStops() {
	time.Sleep(time.Second)
	p, last := s.players[0], s.sites[0].server
	if len(s.sites) != 2 || !p.playing() {
		return
	}
	mint := p.send(Deed{Verb: "mint"}, true)
	s.sites[1].server.stop()
	time.Sleep(2 * time.Second)
	last.db.failing = spell{until: time.Now().Add(time.Second), share: 1, only: "Character"}
	give := p.send(Deed{Verb: "give", To: "nobody", Item: tagOf(mint.ID)}, false)
	time.Sleep(time.Second / 2)
	if len(give.runs) > 0 && !s.sites[1].server.alive() {
		last.stop()
		s.count(staged)
	}
}

// strandAMatch moves an empty one to a node that fails to load it, and returns the server that it left, or nil.
func (s *story) strandAMatch() *server {
	for end := time.Now().Add(4 * stormTime); len(s.sites) > 1 && time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		i := slices.IndexFunc(s.runs.all, func(r *run) bool {
			return r.id.Kind == "ring" && len(r.players) > 0 && !r.halted() &&
				len(r.world.Players()) == 0 && time.Since(r.ticked) < time.Second/2
		})
		if i < 0 {
			continue
		}
		r := s.runs.all[i]
		for _, site := range s.sites {
			site.server.db.failing = spell{until: time.Now().Add(time.Second), share: 1, only: "Held"}
		}
		r.server.order("move", fmt.Sprintf(`{"world":%q}`, r.id))
		time.Sleep(time.Second)
		if s.Counts["finished move"] > 0 {
			s.count(staged)
			return r.server
		}
	}
	return nil
}

const staged = "staged"

func playScripts(t *testing.T, program clockwork.Program) {
	for name := range scripts {
		t.Run(name, func(t *testing.T) {
			for seed, times := uint64(1), 0; times < 3; seed++ {
				o := play(t.Context(), program, seed, "-script", name)
				times += o.Counts[staged]
				if o.Check != "" || seed == mostSeeds {
					t.Fatalf("seed %d, with the script staged %d times: %s: %s", seed, times, o.Check, o.Failure)
				}
			}
		})
	}
}
