package cluster_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// glow gives a player and two other entities a Transient component, in slots that a save would not keep.
func (p player) glow() {
	for _, verb := range []string{"glow", "shuffle", "reglow"} {
		p.do(verb, "")
	}
	p.wantGlows("[3 2 1]")
}

func (p player) wantGlows(want string) {
	p.fleet.t.Helper()
	p.fleet.says(p.Command(p.fleet.t.Context(), Wish{Verb: "glows"}), "the glows are "+want)
}

// keepGlows moves a world to a later build and back, and replays each of its runs.
func (f *fleet) keepGlows(world string) {
	folder := f.t.TempDir()
	f.adjust = func(_ *node, o *orrery.Options) { o.Record = folder }
	a, b := f.add(), f.add(withHats)
	a.host(world)
	ann := a.join(world)
	ann.glow()
	for _, n := range []*node{b, a} {
		n.host(world)
		ann.wantGlows("[3 2 1]")
	}
	f.wantUnnoticed()
	f.must(errors.Join(b.stop(), a.stop()))

	paths, err := filepath.Glob(filepath.Join(folder, "*"))
	f.must(err)
	f.equal("whether each of three runs has a recording", len(paths) >= 3, true)
	later := a.game()
	withHats(&later)
	for _, path := range paths {
		orrerytest.Replay(f.t, later, path)
	}
}

// slowAnswers has each node answer with its name, once release is called. It counts the requests.
func (f *fleet) slowAnswers() (asked *atomic.Int32, release func()) {
	asked = &atomic.Int32{}
	released := make(chan struct{})
	f.adjust = func(n *node, o *orrery.Options) {
		answer := func(ctx context.Context, _ sim.WorldID, _ Question) (Answer, error) {
			asked.Add(1)
			select {
			case <-released:
			case <-ctx.Done():
			}
			return Answer{n.name}, nil
		}
		o.Answerers = append(o.Answerers, orrery.Answer(answer))
	}
	return asked, func() { close(released) }
}

func TestExactMoves(t *testing.T) {
	const inexact = "moves without its checkpoint"
	tell(t, map[string]func(*fleet){
		"ASavedWorldKeepsItsTransientValuesAndItsOrder": func(f *fleet) { f.keepGlows("town/0") },
		"SoDoesAnUnsavedWorld":                          func(f *fleet) { f.keepGlows("tent/0") },
		"TransientValuesAreStillGoneAfterARestart": func(f *fleet) {
			a, b := f.add(), f.add()
			a.host("town/0")
			ann := a.join("town/0")
			ann.glow()
			b.host("town/0")
			ann.do("coin", "")
			f.must(errors.Join(a.stop(), b.stop()))
			back, err := f.add().tryJoin("town/0", client.Options{Token: ann.Token()})
			f.must(err)
			back.wantGlows("[]")
			f.equal("her coins", back.purse(), 1)
		},
		"ValuesThatTheOtherBuildNoLongerTakesForTransientAreSaved": func(f *fleet) {
			withSavedGlows := func(game *sim.Game) { game.Types[len(game.Types)-1] = sim.Component[Glow]("glow") }
			a, b := f.add(), f.add(withSavedGlows)
			a.host("town/0")
			ann := a.join("town/0")
			ann.do("ballast", "64") // The glows are then in a row that nothing else changes.
			ann.glow()
			b.host("town/0")
			ann.do("coin", "")
			f.must(errors.Join(a.stop(), b.stop()))
			f.add(withSavedGlows).join("town/0").wantGlows("[1 2]")
		},
		"ABuildThatMendsOnSectorFillsTheSectorsThatAreAwake": func(f *fleet) {
			withSectors := func(fill func(*sim.World, sim.Sector, bool)) func(*sim.Game) {
				return func(game *sim.Game) {
					place := sim.OnJoin(func(w *sim.World, e sim.Entity) { w.Add(e, sim.Position{}) })
					town := &game.Worlds[0]
					town.SeeAll, town.Large = false, true
					town.Handlers = append(slices.Clone(town.Handlers), place, sim.OnSector(fill))
				}
			}
			a := f.add(withSectors(func(*sim.World, sim.Sector, bool) { panic("a flaw") }))
			b := f.add(withSectors(func(_ *sim.World, at sim.Sector, first bool) {
				f.diary.note("filled %d,%d: %v", at.X, at.Y, first)
			}))
			a.host("town/0")
			a.join("town/0")
			f.awaitLine("its sector quarantined")
			b.host("town/0")
			f.awaitLine("filled 0,0: true")
			f.equal("warnings", f.diary.with(inexact), "[]")
		},
		"ACheckpointThatTheOtherBuildCannotReadIsLeftOut": func(f *fleet) {
			withPassingHats := func(game *sim.Game) {
				game.Types = append(game.Types, sim.Component[Hat]("hat", sim.Transient))
			}
			old, later := f.add(), f.add(withPassingHats)
			for _, world := range []string{"town/0", "tent/0"} {
				later.host(world)
				ann := old.earn(world)
				ann.glow()
				ann.do("hat", "")
				old.host(world)
				ann.wantGlows("[]")
				ann.settle()
			}
			f.equal("warnings", len(f.diary.with(inexact)), 2)
			f.wantUnnoticed()
		},
		"SoIsOneForAnotherTickRate": func(f *fleet) {
			a, b := f.add(), f.add(func(game *sim.Game) { game.Worlds[0].TickRate = 50 })
			a.host("town/0")
			ann := a.join("town/0")
			ann.glow()
			b.host("town/0")
			ann.wantGlows("[]")
			f.awaitLine(inexact)
		},
		"SoIsOneThatIsTooLarge": func(f *fleet) {
			a, b := f.add(), f.add()
			a.host("tent/0")
			ann := a.join("tent/0")
			ann.glow()
			ann.do("ballast", "8192")
			b.host("tent/0")
			ann.wantGlows("[]")
			f.awaitLine(inexact)
		},
		"AReplyFollowsItsWorldThroughTwoMoves": func(f *fleet) {
			asked, release := f.slowAnswers()
			a, b, c := f.three()
			a.host("town/0")
			a.join("town/0").do("consult", "")
			b.host("town/0")
			c.host("town/0")
			release()
			f.awaitLine("reply in town/0: a <nil>")
			f.equal("how often it was asked", asked.Load(), 1)
		},
		"ANodeThatShutsDownFirstSendsOnItsLastReplies": func(f *fleet) {
			_, release := f.slowAnswers()
			a, b := f.add(), f.add()
			a.host("tent/0")
			ann := a.join("tent/0")
			ann.do("consult", "")
			stopped := make(chan error, 1)
			go func() { stopped <- a.stop() }()
			f.await("the world to move", func() bool { return b.row(b).Players == 1 })
			release()
			f.must(<-stopped)
			f.awaitLine("reply in tent/0: a <nil>")
		},
	})
}
