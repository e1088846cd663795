package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func TestNewcomersFillCopiesInOrder(t *testing.T) {
	g := orrerytest.Start(t, towns(sim.Kind{MaxPlayers: 1, Copies: true}, sim.Kind{}))
	ann, bob, cy := g.Join("ann"), g.Join("bob"), g.Join("cy")
	bob.Leave()
	g.Step(1)
	var keys []string
	for _, p := range []*orrerytest.Player{ann, cy, g.Join("di")} {
		keys = append(keys, p.View().World().Key)
	}
	same(t, "keys", keys, []string{"0", "0~3", "0~2"})
}

func TestPlayerInTheirGraceKeepsTheirPlaceInAFullWorld(t *testing.T) {
	g, _ := startKind(t, sim.Kind{MaxPlayers: 1})
	ann := g.Join("ann")
	ann.Drop()
	same(t, "a newcomer", joining(g, sim.Login{Player: "bob"}), "full: the world is full: the most players that it takes is 1")
	must(t, ann.Reconnect())
}

func TestPlayerComingHomeIsLetIntoAFullTown(t *testing.T) {
	g := orrerytest.Start(t, towns(sim.Kind{MaxPlayers: 1, Copies: true}, sim.Kind{}))
	ann := g.Join("ann")
	send(t, g, arena, ann)
	g.Join("bob")
	ann.World().SendHome(ann.Entity())
	g.Run(time.Second)
	same(t, "her world", ann.View().World(), town)
	same(t, "players", len(g.World().Players()), 2)
}

func TestSecondLoginTakesTheSeatAndTheEntity(t *testing.T) {
	var ran journal
	g, w := start(t, ran.joins(), noteLeaves(&ran))
	first := g.Join("ann")
	first.Input(Throttle{3})
	second := g.Join("ann")
	same(t, "the first client", verdict(first.Reconnect()), "replaced: this player has logged in somewhere else")
	same(t, "entity", second.Entity(), first.Entity())
	same(t, "input", sim.Col[Throttle](w).Get(second.Entity()), Throttle{})
	ran.expect(t, "ann joined")
}

func TestLoginWithOtherParamsLeavesTheOldWorldForTheNew(t *testing.T) {
	var left journal
	g := startRouted(t, towns(handlers(noteLeaves(&left)), sim.Kind{}))
	g.Join("ann").Drop()
	same(t, "her world", admitted(t, g, loginTo(arena, "ann")).View().World(), arena)
	left.expect(t, "ann quit")
}

func TestEmptyWorldClosesAfterItsLinger(t *testing.T) {
	g := startRouted(t, towns(sim.Kind{Linger: time.Second}, sim.Kind{Linger: 3 * time.Second}))
	admitted(t, g, loginTo(arena, "ann")).Leave()
	g.Run(2 * time.Second)
	same(t, "worlds", len(g.Worlds()), 2)
	g.Run(2 * time.Second)
	same(t, "the arena and the test's own world are running", []bool{g.Find(arena) != nil, g.Find(town) != nil}, []bool{false, true})
}

func TestPlayersInACopyOfAWorldWithTheLongestKeyComeBackAfterARestart(t *testing.T) {
	for _, size := range []int{127, 128} {
		game := towns(sim.Kind{MaxPlayers: 1, Copies: true}, sim.Kind{})
		g := startRouted(t, game)
		id := sim.WorldID{Kind: "town", Key: strings.Repeat("k", size)}
		admitted(t, g, loginTo(id, "ann"))
		bob := admitted(t, g, loginTo(id, "bob"))
		bob.World().Add(bob.Entity(), Team{2})
		g.Step(1)
		must(t, g.Restart(game, 0))

		bob = admitted(t, g, loginTo(id, "bob"))
		same(t, "his world", bob.World().ID().Key, id.Key+"~2")
		same(t, "his team", sim.Col[Team](bob.World()).Get(bob.Entity()), Team{2})
		friend := admitted(t, g, loginTo(bob.World().ID(), "cy"))
		same(t, "the world of one who asks for his", friend.World().ID().Key, id.Key+"~3")
	}
}
