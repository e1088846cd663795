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
