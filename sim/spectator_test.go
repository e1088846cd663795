package sim_test

import (
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func watcher(id sim.PlayerID) sim.Login { return sim.Login{Player: id, Spectator: true} }

func TestSpectatorsHaveTheirOwnLimitAndNoCharacter(t *testing.T) {
	var ran journal
	g, w := startKind(t, sim.Kind{MaxPlayers: 1, MaxSpectators: 1, Handlers: []sim.Handler{
		ran.joins(), noteLeaves(&ran), sim.OnSpectate(func(w *sim.World, e sim.Entity) { ran.add(w.PlayerID(e), "watches"); w.Add(e, Purse{9}) }),
	}})
	ann, eye := g.Join("ann"), admitted(t, g, watcher("eye"))
	same(t, "players and spectators", [][]sim.Entity{w.Players(), w.Spectators()}, [][]sim.Entity{{ann.Entity()}, {eye.Entity()}})
	same(t, "another", joining(g, watcher("spy")), "full: the world is full: the most spectators that it takes is 1")
	ann.Leave()
	eye.Leave()
	g.Step(1)
	same(t, "has the purse as a player", sim.Col[Purse](w).Has(g.Join("eye").Entity()), false)
	ran.expect(t, "ann joined", "eye watches", "ann quit", "eye joined")
}

func TestWorldTakesNoSpectatorsUnlessItSaysSo(t *testing.T) {
	g, _ := start(t)
	mentions(t, joining(g, watcher("eye")), "full", "spectators that it takes is 0")
}

func TestSpectatorSendsOnlyCommandsThatAreForSpectators(t *testing.T) {
	type Cheer struct{}
	var ran journal
	cheer := sim.OnCommand(func(*sim.World, sim.Entity, Cheer) error { ran.add("cheer"); return nil })
	g := orrerytest.Start(t, gameWith(sim.Kind{MaxSpectators: 1, Handlers: []sim.Handler{cheer, ran.commands()}}, sim.Command[Cheer]("cheer", sim.ForSpectators)))
	eye := admitted(t, g, watcher("eye"))
	same(t, "answers", []string{verdict(eye.Command(Note{})), verdict(eye.Command(Cheer{}))}, []string{"rejected: a spectator cannot do that", "<nil>"})
	ran.expect(t, "cheer")
}

func TestSpectatorSeesAndHearsFromTheOldestPlayerButNotTheirSecrets(t *testing.T) {
	g, w := startKind(t, sim.Kind{MaxSpectators: 1})
	ann, bob := g.Join("ann"), g.Join("bob")
	w.Add(ann.Entity(), sim.Position{X: 1e4}, Purse{5})
	w.Add(bob.Entity(), sim.Position{X: -1e4})
	eye := admitted(t, g, watcher("eye"))
	sees := func() []bool { return []bool{eye.View().Has(ann.Entity()), eye.View().Has(bob.Entity())} }
	sim.SendNear(w, ann.Entity(), 10, Note{"ann"})
	sim.SendNear(w, bob.Entity(), 10, Note{"bob"})
	g.Step(1)
	_, purse := client.Get[Purse](eye.View(), ann.Entity())
	same(t, "sees, hears, and sees her purse", []any{sees(), heard(eye), purse}, []any{[]bool{true, false}, []string{"ann"}, false})

	ann.Leave()
	g.Step(2)
	same(t, "once she has left", sees(), []bool{false, true})
}

func TestViewFollowsWhatIsWatchedAndComesBack(t *testing.T) {
	g, w := start(t)
	ann := g.Join("ann")
	near, far, drone := w.Spawn(sim.Position{}, Health{}), w.Spawn(sim.Position{X: 2e4}, Health{}), w.Spawn(sim.Position{X: 1e4})
	sees := func() []bool { g.Step(1); return []bool{ann.View().Has(near), ann.View().Has(far)} }
	w.Add(ann.Entity(), sim.Position{}, sim.Watching{Target: drone})
	same(t, "from the drone", sees(), []bool{false, false})
	w.Add(drone, sim.Position{X: 2e4})
	same(t, "once it has flown on", sees(), []bool{false, true})
	w.Destroy(drone)
	same(t, "once it is gone", sees(), []bool{true, false})
}

func TestSpectatorHearsTheResultAndIsSeenOff(t *testing.T) {
	g := orrerytest.Start(t, towns(sim.Kind{MaxSpectators: 1}, sim.Kind{}))
	eye := admitted(t, g, watcher("eye"))
	sim.Finish(g.World(), Outcome{"ann"})
	g.Step(1)
	same(t, "results and goodbye", []any{len(orrerytest.Messages[Outcome](eye)), verdict(eye.Err())}, []any{1, "closed: the match is over"})
}

func TestPlayerWhoWatchesAfarStillSeesThemselvesAndWhatTheyHold(t *testing.T) {
	g, w := start(t)
	ann := g.Join("ann")
	hat := w.SpawnIn(ann.Entity(), Health{2}, sim.Public{})
	w.Add(ann.Entity(), sim.Position{}, Health{1})
	seen := func() []int {
		g.Step(2)
		own, _ := client.Get[Health](ann.View(), ann.Entity())
		held, _ := client.Get[Health](ann.View(), hat)
		return []int{own.HP, held.HP}
	}
	same(t, "before", seen(), []int{1, 2})
	w.Add(ann.Entity(), sim.Watching{Target: w.Spawn(sim.Position(afar))})
	same(t, "while she watches", seen(), []int{1, 2})
	sim.Col[sim.Watching](w).Remove(ann.Entity())
	w.Add(hat, Health{3})
	same(t, "afterwards", seen(), []int{1, 3})
}
