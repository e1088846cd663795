package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

const noSuchWorld = "denied: there is no such world, or it is over"

func invited(player sim.PlayerID, code string) sim.Login {
	return sim.Login{Player: player, Params: map[string]string{"code": code}}
}

func TestPrivateWorldIsEnteredOnlyWithItsCodeWhileItLasts(t *testing.T) {
	g := startRouted(t, towns(sim.Kind{}, sim.Kind{MaxPlayers: 2}))
	ann := g.Join("ann")
	send(t, g, sim.Private("arena"), ann)
	w := ann.World()
	code := w.Invitation()
	same(t, "a town's code", g.World().Invitation(), "")
	for _, guess := range []string{"", "AAAAAAAAAAAA", code[1:]} {
		same(t, "a guess", joining(g, invited("cy", guess)), noSuchWorld)
	}
	same(t, "with the code as typed", admitted(t, g, invited("bob", strings.ToLower(code[:4]+"-"+code[4:]))).World() == w, true)
	mentions(t, joining(g, invited("cy", code)), "full")
	w.Close("over")
	g.Step(1)
	same(t, "afterwards", joining(g, invited("cy", code)), noSuchWorld)
}

func TestEachPrivateWorldIsNewAndNoneIsPersistent(t *testing.T) {
	g := startRouted(t, towns(sim.Kind{}, sim.Kind{}))
	ann, bob := admitted(t, g, loginTo(sim.Private("arena"), "ann")), admitted(t, g, loginTo(sim.Private("arena"), "bob"))
	same(t, "they are together", ann.World() == bob.World(), false)
	same(t, "a private town", joining(g, loginTo(sim.Private("town"), "cy")), "denied: a Persistent world cannot be private")
}

func TestLoginCannotNameAMatchExceptToWatch(t *testing.T) {
	g := startRouted(t, towns(sim.Kind{}, sim.Kind{MaxSpectators: 1}, sim.Queue{Min: 1}))
	ann := queue(t, g, sim.Ticket{}, "ann")[0]
	g.Run(time.Second)
	login := loginTo(ann.World().ID(), "bob")
	same(t, "to play", joining(g, login), noSuchWorld)
	login.Spectator = true
	same(t, "to watch", joining(g, login), "<nil>")
}

func TestLabelDoesNotListAPrivateWorldByDefault(t *testing.T) {
	g := startRouted(t, towns(sim.Kind{}, sim.Kind{}))
	admitted(t, g, loginTo(sim.Private("arena"), "ann")).World().SetLabel("friends")
	admitted(t, g, loginTo(arena, "bob")).World().SetLabel("all")
	g.Step(1)
	same(t, "listed", g.ListWorlds(), []client.Listing{{Kind: "arena", Key: "0", Label: "all", Players: 1}})
}

func TestLabelListsAWorldAcrossARestartUntilItIsTakenAway(t *testing.T) {
	game := towns(sim.Kind{}, sim.Kind{PublicInvitations: true})
	g := startRouted(t, game)
	ann := admitted(t, g, loginTo(sim.Private("arena"), "ann"))
	same(t, "with no label", g.ListWorlds(), nil)
	w := ann.World()
	w.SetLabel("beginners")
	restart(t, g, game)
	same(t, "listed", g.ListWorlds(), []client.Listing{{Kind: "arena", Key: w.ID().Key, Label: "beginners", Invitation: w.Invitation(), Players: 1}})
	admitted(t, g, invited("bob", w.Invitation())).World().SetLabel("")
	g.Step(1)
	same(t, "unlisted", g.ListWorlds(), nil)
}

// vaults is a game whose arenas keep each gift as a purse, and close when they are posted a note.
func vaults(queues ...sim.Queue) sim.Game {
	game := towns(sim.Kind{}, handlers(
		sim.OnPost(func(w *sim.World, _ sim.Entity, g Gift) { w.Spawn(Purse{g.Gold}) }),
		sim.OnPost(func(w *sim.World, _ sim.Entity, _ Note) { w.Close("settled") }),
	), queues...)
	game.Types = append(game.Types, sim.Event[Gift]("gift", sim.Durable))
	return game
}

func TestPrivateWorldWithADurablePostLastsUntilTheGameClosesIt(t *testing.T) {
	game := vaults()
	g := startRouted(t, game)
	ann := admitted(t, g, loginTo(sim.Private("arena"), "ann"))
	id, code := ann.World().ID(), ann.World().Invitation()
	sim.Post(g.World(), id, Gift{Gold: 5})
	g.Step(3)
	for _, restarts := range []bool{false, true} {
		ann.Leave()
		g.Run(15 * time.Second)
		if restarts {
			restart(t, g, game)
		}
		same(t, "it runs with nobody in it", g.Find(id) != nil, false)
		ann = admitted(t, g, invited("ann", code))
		same(t, "purses", sim.Col[Purse](ann.World()).Len(), 1)
	}
	ann.World().Close("over")
	g.Step(2)
	same(t, "once it is closed", joining(g, invited("cy", code)), noSuchWorld)
}

func TestAbandonedMatchKeepsItsStakesUntilTheGameSettlesIt(t *testing.T) {
	g := startRouted(t, vaults(sim.Queue{Min: 1}))
	ann := queue(t, g, sim.Ticket{}, "ann")[0]
	g.Run(time.Second)
	id := ann.World().ID()
	sim.Post(g.World(), id, Gift{Gold: 5})
	g.Step(3)
	ann.Leave()
	g.Run(15 * time.Second)
	same(t, "a login", joining(g, loginTo(id, "bob")), noSuchWorld)
	sim.Post(g.World(), id, Gift{Gold: 1})
	g.Step(3)
	if g.Find(id) == nil {
		t.Fatal("the match is gone")
	}
	same(t, "purses", sim.Col[Purse](g.Find(id)).Len(), 2)
	g.Run(15 * time.Second)
	sim.Post(g.World(), id, Note{})
	g.Step(3)
	same(t, "it runs once it is settled", g.Find(id) != nil, false)
}
