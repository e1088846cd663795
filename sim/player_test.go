package sim_test

import (
	"errors"
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

const leftVerdict = "left: the player had left the world that the command was for"

func noteLeaves(left *journal) sim.Handler {
	return sim.OnLeave(func(w *sim.World, player sim.Entity, reason sim.LeaveReason) { left.add(w.PlayerID(player), reason) })
}

func joining(g *orrerytest.Game, login sim.Login) string {
	_, err := g.TryJoin(login)
	return verdict(err)
}

func TestOnAdmitKeepsAPlayerOutWithItsReason(t *testing.T) {
	g, w := start(t, sim.OnAdmit(func(_ *sim.World, login sim.Login) error {
		if login.Params["word"] != "friend" {
			return errors.New("not you, " + string(login.Player))
		}
		return nil
	}))
	same(t, "without the word", joining(g, sim.Login{Player: "ann"}), "denied: not you, ann")
	bob := sim.Login{Player: "bob", Params: map[string]string{"word": "friend"}}
	same(t, "with it", joining(g, bob), "<nil>")
	same(t, "players", w.Players(), []sim.Entity{w.PlayerEntity("bob")})
}

func TestFullWorldHasRoomOnceSomeoneHasLeft(t *testing.T) {
	g, _ := startKind(t, sim.Kind{MaxPlayers: 1})
	ann := g.Join("ann")
	same(t, "while full", joining(g, sim.Login{Player: "bob"}), "full: the world is full: the most players that it takes is 1")
	ann.Leave()
	g.Step(1)
	same(t, "afterwards", joining(g, sim.Login{Player: "bob"}), "<nil>")
}

func TestLeaverTakesWhatTheyStillHoldAfterOnLeave(t *testing.T) {
	var left journal
	var kept, dropped sim.Entity
	g, w := start(t, noteLeaves(&left), sim.OnLeave(func(w *sim.World, _ sim.Entity, _ sim.LeaveReason) { must(t, w.SetParent(dropped, 0)) }))
	ann := g.Join("ann")
	kept, dropped = w.Spawn(), w.Spawn()
	must(t, errors.Join(w.SetParent(kept, ann.Entity()), w.SetParent(dropped, ann.Entity())))
	ann.Leave()
	g.Step(1)
	left.expect(t, "ann quit")
	same(t, "alive", []bool{w.Alive(ann.Entity()), w.Alive(kept), w.Alive(dropped)}, []bool{false, false, true})
	same(t, "ann's entity", w.PlayerEntity("ann"), 0)
}

func TestKickedPlayerHearsTheLastWordAndDoesNoMore(t *testing.T) {
	var ran journal
	g, _ := start(t, noteLeaves(&ran), sim.OnCommand(func(w *sim.World, player sim.Entity, n Note) error {
		ran.add(n.Text)
		w.Kick(player, "language")
		w.Kick(player, "again")
		sim.Send(w, player, Note{"bye"})
		return nil
	}))
	ann := g.Join("ann")
	first, second := ann.Send(Note{"first"}), ann.Send(Note{"second"})
	g.Step(1)
	ran.expect(t, "first", "ann kicked")
	same(t, "answers", []string{verdict(first.Err), verdict(second.Err)}, []string{"<nil>", leftVerdict})
	same(t, "ann", verdict(ann.Err()), "kicked: language")
	same(t, "messages", heard(ann), []string{"bye"})
}

func TestCloseSeesEveryoneOffAndALatecomerGetsANewWorld(t *testing.T) {
	var left journal
	g, w := start(t, noteLeaves(&left))
	ann, _ := g.Join("ann"), g.Join("bob")
	w.Close("game over")
	same(t, "a latecomer", joining(g, sim.Login{Player: "cy"}), "<nil>")
	same(t, "his world is another", g.World() != w && g.World().PlayerEntity("cy") != 0, true)
	left.expect(t, "ann closed", "bob closed")
	same(t, "ann", verdict(ann.Err()), "closed: game over")
	g.Step(5)
	same(t, "the last tick", w.Tick(), 4)
}

func TestDeadConnectionIsNoticedAndThePlayerLeavesOnceAfterTheGrace(t *testing.T) {
	var left journal
	g, w := start(t, noteLeaves(&left))
	ann := g.Join("ann")
	ann.SetStalled(true)
	g.Run(19 * time.Second)
	same(t, "connected", w.Connected(ann.Entity()), true)
	g.Run(30 * time.Second)
	same(t, "connected in the grace", w.Connected(ann.Entity()), false)
	left.expect(t)
	g.Run(time.Minute)
	left.expect(t, "ann dropped")
}
