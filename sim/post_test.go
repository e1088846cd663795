package sim_test

import (
	"errors"
	"fmt"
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

func TestPostThatWouldLoseOrDoubleSomethingUndoesItsCommand(t *testing.T) {
	for says, c := range map[string]struct {
		from, to sim.Kind
		send     func(w *sim.World, player sim.Entity)
	}{
		"an Unsaved world cannot":  {from: sim.Kind{Unsaved: true}, send: func(w *sim.World, _ sim.Entity) { sim.Post(w, arena, Gift{Gold: 1}) }},
		`the Unsaved kind "arena"`: {to: sim.Kind{Unsaved: true}, send: func(w *sim.World, _ sim.Entity) { sim.Post(w, arena, Gift{Gold: 1}) }},
		"holds an Entity":          {send: func(w *sim.World, player sim.Entity) { sim.Post(w, arena, Gift{From: player}) }},
		"a post was not sent":      {send: func(w *sim.World, player sim.Entity) { sim.PostTo(w, "ann", Gift{From: player}) }},
		"a request was not sent":   {send: func(w *sim.World, player sim.Entity) { sim.RequestOf(w, arena, 0, time.Second, Gift{From: player}) }},
	} {
		var ran journal
		reply := sim.OnReply(func(*sim.World, sim.Entity, Gift, Note, error) { ran.add("reply") })
		c.from.Handlers = []sim.Handler{reply, sim.OnCommand(func(w *sim.World, player sim.Entity, _ Note) error {
			w.Add(player, Poisoned{})
			c.send(w, player)
			return nil
		})}
		game := giftGame(c.from, &ran)
		c.to.Name, c.to.Handlers = "arena", game.Worlds[0].Handlers
		game.Worlds = append(game.Worlds, c.to)
		test := &lenient{TB: t}
		g := orrerytest.Start(test, game)
		same(t, "the answer", verdict(g.Join("ann").Command(Note{})), "rejected: the server could not do that")
		g.Run(time.Second)
		ran.expect(t)
		same(t, "what the command did", sim.Col[Poisoned](g.World()).Len(), 0)
		mentions(t, fmt.Sprint(test.mistakes), says)
	}
}

func TestReplyThatNamesAnEntityIsAMistake(t *testing.T) {
	var ran journal
	test := &lenient{TB: t}
	g := orrerytest.Start(test, giftGame(handlers(
		sim.OnRequest(func(w *sim.World, _ Note) (Gift, error) { return Gift{From: w.Spawn(Poisoned{})}, nil }),
		sim.OnReply(func(_ *sim.World, _ sim.Entity, _ Note, _ Gift, err error) { ran.add(err) }),
	), &ran))
	sim.RequestOf(g.World(), g.World().ID(), 0, time.Second, Note{})
	g.Step(4)
	ran.expect(t, "the server could not do that")
	same(t, "what the handler spawned", sim.Col[Poisoned](g.World()).Len(), 0)
	mentions(t, fmt.Sprint(test.mistakes), "a reply was not sent")
}

func TestWorldKeepsWhatADurablePostBroughtUntilTheGameClosesIt(t *testing.T) {
	var ran journal
	game := giftGame(handlers(sim.OnPost(func(w *sim.World, _ sim.Entity, g Gift) { w.Spawn(Purse{g.Gold}) })), &ran)
	g, vault := orrerytest.Start(t, game), sim.WorldID{Kind: "yard", Key: "vault"}
	purses := func() int {
		sim.Post(g.World(), vault, Note{})
		g.Step(3)
		return sim.Col[Purse](g.Find(vault)).Len()
	}
	sim.Post(g.World(), vault, Gift{Gold: 5})
	g.Run(15 * time.Second)
	restart(t, g, game)
	same(t, "it runs with nobody in it", g.Find(vault) != nil, false)
	same(t, "purses after it has lingered", purses(), 1)
	g.Run(15 * time.Second)
	same(t, "purses after it has lingered again", purses(), 1)
	g.Find(vault).Close("over")
	g.Step(2)
	same(t, "purses after it was closed", purses(), 0)
}

func TestCloseDeletesARetainedWorldEvenInItsLastIdleTick(t *testing.T) {
	for ticks := range 75 {
		closed := false
		game := giftGame(sim.Kind{Linger: time.Second, Handlers: []sim.Handler{
			sim.OnPost(func(w *sim.World, _ sim.Entity, g Gift) {
				w.Spawn(Purse{g.Gold})
				sim.After(w, 0, time.Duration(ticks)*time.Second/30, Note{})
			}),
			sim.OnTimer(func(w *sim.World, _ sim.Entity, _ Note) {
				closed = true
				w.Close("over")
			}),
		}}, new(journal))
		g, vault := orrerytest.Start(t, game), sim.WorldID{Kind: "yard", Key: "vault"}
		sim.Post(g.World(), vault, Gift{Gold: 5})
		g.Run(3 * time.Second)
		if closed {
			sim.Post(g.World(), vault, Note{})
			g.Step(3)
			same(t, fmt.Sprint("purses after a Close in tick ", ticks), sim.Col[Purse](g.Find(vault)).Len(), 0)
		}
	}
}

func TestPlainPostOutlastsAShutdownAndALostOneFailsTheTest(t *testing.T) {
	var ran journal
	game, test := giftGame(sim.Kind{}, &ran), &lenient{TB: t}
	g := orrerytest.Start(test, game)
	sim.Post(g.World(), sim.WorldID{Kind: "yard", Key: "north"}, Note{"last words"})
	restart(t, g, game)
	g.Step(2)
	ran.expect(t, "last words")
	same(t, "mistakes", test.mistakes, nil)

	sim.Post(g.World(), sim.Invited("OVER"), Note{})
	g.Step(2)
	mentions(t, fmt.Sprint(test.mistakes), "was lost", "no such world")
}

func TestMatchHasOnlyItsFirstResult(t *testing.T) {
	g, w := start(t)
	ann := g.Join("ann")
	sim.Finish(w, Note{"won"})
	sim.Finish(w, Note{"lost"})
	g.Step(2)
	same(t, "results", orrerytest.Events[Note](g), []Note{{"won"}})
	same(t, "heard", heard(ann), []string{"won"})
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
