package sim_test

import (
	"errors"
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// Gift is a durable command and a durable event.
type Gift struct {
	Gold int
	From sim.Entity
}

func giftGame(kind sim.Kind, ran *journal) sim.Game {
	kind.Handlers = append(kind.Handlers,
		sim.OnPost(func(w *sim.World, player sim.Entity, g Gift) { ran.add("gift", g.Gold, w.PlayerID(player)) }),
		sim.OnPost(func(_ *sim.World, _ sim.Entity, n Note) { ran.add(n.Text) }),
		sim.OnCommand(func(w *sim.World, player sim.Entity, g Gift) error {
			if g.Gold == 0 {
				return errors.New("too little")
			}
			w.Add(player, Purse{g.Gold})
			return nil
		}),
	)
	return gameWith(kind, sim.Command[Gift]("gift", sim.Durable), sim.Event[Gift]("gift", sim.Durable))
}

func TestAnsweredDurableCommandOutlivesACrash(t *testing.T) {
	game := giftGame(sim.Kind{}, nil)
	g := orrerytest.Start(t, game)
	must(t, g.Join("ann").Command(Gift{Gold: 3}))
	must(t, g.Crash(game, 0))
	same(t, "her purse", sim.Col[Purse](g.World()).Get(g.Join("ann").Entity()), Purse{3})
}

func TestOnlyADurableCommandThatSucceedsInASavedWorldWaits(t *testing.T) {
	for _, unsaved := range []bool{false, true} {
		g := orrerytest.Start(t, giftGame(sim.Kind{Unsaved: unsaved}, nil))
		ann := g.Join("ann")
		taken, refused := ann.Send(Gift{Gold: 1}), ann.Send(Gift{})
		g.Step(1)
		same(t, "answered in their own tick", []bool{taken.Done, refused.Done}, []bool{unsaved, true})
		g.Step(1)
		same(t, "answered in the next", taken.Done && taken.Err == nil, true)
	}
}

func TestDurableEventIsHeardWithItsEffectsSaved(t *testing.T) {
	game := giftGame(sim.Kind{Handlers: []sim.Handler{sim.OnEvent(func(w *sim.World, g Gift) { w.Spawn(Purse{g.Gold}) })}}, nil)
	g := orrerytest.Start(t, game)
	sim.Emit(g.World(), Gift{Gold: 3})
	g.Step(1)
	must(t, g.Crash(game, 0))
	same(t, "heard", orrerytest.Events[Gift](g), []Gift{{Gold: 3}})
	same(t, "purses", sim.Col[Purse](g.World()).Len(), 1)
}

func TestPostsLeaveWithoutTheirEntities(t *testing.T) {
	var ran journal
	g := orrerytest.Start(t, giftGame(sim.Kind{}, &ran))
	g.Join("bob").Leave()
	g.Step(2)
	w, other := g.World(), sim.WorldID{Kind: "yard", Key: "north"}
	sim.Post(w, other, Gift{1, w.Spawn()})
	sim.PostTo(w, "bob", Gift{2, w.Spawn()})
	sim.Post(w, sim.WorldID{Kind: "yard"}, Note{"to myself"})
	g.Run(2 * time.Second)
	same(t, "posts", orrerytest.Posts[Gift](g), []orrerytest.Post[Gift]{{World: other, Event: Gift{Gold: 1}}, {Player: "bob", Event: Gift{Gold: 2}}})
	ran.expect(t, "to myself", "gift 1")
}

func TestDurablePostSurvivesACrashAndAPlainOneMayNot(t *testing.T) {
	var ran journal
	game := giftGame(sim.Kind{}, &ran)
	g := orrerytest.Start(t, game)
	g.Post(Note{"plain"})
	g.Post(Gift{Gold: 1})
	must(t, g.Crash(game, 0))
	must(t, g.Crash(game, 0))
	ran.expect(t, "gift 1")
}

func TestPostsWaitForAnAbsentCharacterAndAWorldThatTakesThem(t *testing.T) {
	var ran journal
	game := giftGame(sim.Kind{}, &ran)
	g := orrerytest.Start(t, game)
	g.PostTo("ann", Gift{Gold: 1})
	g.PostTo("ann", Note{"even a plain one"})
	g.Join("bob")
	restart(t, g, elsewhere(game, sim.Kind{}))
	ann := g.Join("ann")
	g.Step(2)
	ran.expect(t)
	ann.Leave()

	game.Types = append(game.Types, sim.Retired("elsewhere"))
	for _, want := range [][]string{{"gift 1 ann", "even a plain one"}, nil} {
		restart(t, g, game)
		g.Join("ann")
		g.Step(2)
		ran.expect(t, want...)
	}
}

func TestPostThatCouldNotBeHandledIsAMistake(t *testing.T) {
	for says, post := range map[string]func(w *sim.World){
		`no kind of world named "moon"`:           func(w *sim.World) { sim.Post(w, sim.WorldID{Kind: "moon"}, Note{}) },
		"no sim.OnPost":                           func(w *sim.World) { sim.Post(w, w.ID(), Note{}) },
		"a player's id":                           func(w *sim.World) { sim.PostTo(w, "", Note{}) },
		"no saved kind of world has a sim.OnPost": func(w *sim.World) { sim.PostTo(w, "ann", Note{}) },
		"an Unsaved world":                        func(w *sim.World) { sim.PostTo(w, "ann", Note{}) },
	} {
		test := &lenient{TB: t}
		g, w := startKind(test, sim.Kind{Unsaved: says == "an Unsaved world"})
		post(w)
		g.Step(1)
		same(t, "posts", orrerytest.Posts[Note](g), nil)
		same(t, "mistakes", len(test.mistakes), 1)
		mentions(t, test.mistakes[0], says)
	}
}
