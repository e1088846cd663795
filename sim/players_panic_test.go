package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// wages pays a player one gold, and panics if their throttle is open.
func wages(w *sim.World, player sim.Entity) {
	sim.Col[Purse](w).Mut(player).Gold += []int{1}[sim.Col[Throttle](w).Get(player).Level]
}

func TestPanicInALoopOverThePlayersDisconnectsOnlyThoseWhoCauseIt(t *testing.T) {
	loops := map[string]func(w *sim.World, player sim.Entity){
		"plain": wages,
		"over pairs": func(w *sim.World, player sim.Entity) {
			for _, other := range w.Players() {
				if other != player {
					_ = []int{1}[sim.Col[Throttle](w).Get(other).Level]
				}
			}
			sim.Col[Purse](w).Mut(player).Gold++
		},
		"around a join": func(w *sim.World, player sim.Entity) {
			for range sim.Join(sim.Col[Team](w)) {
				_ = []int{1}[sim.Col[Throttle](w).Get(player).Level]
			}
			sim.Col[Purse](w).Mut(player).Gold++
		},
	}
	for name, body := range loops {
		for _, bad := range []string{"0", "4", "13"} {
			b := openBazaar(t, sim.Kind{Systems: []sim.System{func(w *sim.World) {
				for _, player := range w.Players() {
					body(w, player)
				}
			}}})
			b.World().Spawn(Team{})
			b.World().Spawn(Team{})
			var players []*orrerytest.Player
			for i := range 5 {
				players = append(players, b.Join(sim.PlayerID(fmt.Sprint(i))))
			}
			before := b.gold(players[2])
			for _, i := range bad {
				players[i-'0'].Input(Throttle{Level: 9})
			}
			b.Step(10)
			disconnected := ""
			for i, player := range players {
				if player.Err() != nil {
					disconnected += fmt.Sprint(i)
				}
			}
			same(t, name+": disconnected, and another's pay", []any{disconnected, b.gold(players[2]) - before}, []any{bad, 10})
			same(t, name+": reports", strings.Count(b.reported(), "the player disconnected"), len(bad))
		}
	}
}

func TestPanicThatAnyPlayersWouldCauseBlamesNobody(t *testing.T) {
	for count := range 4 {
		b := openBazaar(t, sim.Kind{Systems: []sim.System{func(w *sim.World) {
			if len(w.Players()) >= count {
				panic("boom")
			}
			w.Add(w.Spawn(), Team{len(w.Players())})
		}}})
		ann, bob, cat := b.Join("ann"), b.Join("bob"), b.Join("cat")
		runs := sim.Col[Team](b.World()).Len()
		b.Step(3)
		same(t, "their connections", []any{ann.Err(), bob.Err(), cat.Err()}, []any{nil, nil, nil})
		same(t, "runs with some of them left out", sim.Col[Team](b.World()).Len(), runs)
		mentions(t, b.reported(), "boom")
	}
}
