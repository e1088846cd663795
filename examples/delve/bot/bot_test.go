package bot_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/orrery/orrery/examples/delve/bot"
	"github.com/orrery/orrery/examples/delve/rules"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// play runs some bots, and counts their commands that succeeded and their journeys.
func play(t *testing.T, bots int, d time.Duration) (*orrerytest.Game, map[string]int) {
	maps, err := rules.LoadMaps(os.DirFS(".."))
	if err != nil {
		t.Fatal(err)
	}
	g := orrerytest.Start(t, rules.Game(maps))
	players, brains, places := make([]*orrerytest.Player, bots), make([]*bot.Brain, bots), make([]string, bots)
	for i := range bots {
		players[i], brains[i] = g.Join(sim.PlayerID(fmt.Sprint(i))), bot.NewBrain(maps, uint64(i))
	}
	done, sent := map[string]int{}, map[*orrerytest.Result]any{}
	for range d / bot.Pace {
		for i, p := range players {
			step := brains[i].Decide(p.View())
			p.Input(step.Steer)
			if step.Command != nil {
				sent[p.Send(step.Command)] = step.Command
			}
			if kind := p.View().World().Kind; kind != places[i] {
				done[places[i]+" to "+kind]++
				places[i] = kind
			}
		}
		g.Run(bot.Pace)
	}
	for result, command := range sent {
		if result.Done && result.Err == nil {
			done[fmt.Sprintf("%T", command)]++
		}
	}
	return g, done
}

func TestBotsPlayTheWholeGame(t *testing.T) {
	g, done := play(t, 7, 150*time.Second)
	t.Log(done, orrerytest.Events[rules.Result](g))
	for _, deed := range []string{
		"hub to run", "run to hub", "hub to wilds", "wilds to hub",
		"rules.Say", "rules.Look", "rules.Use", "rules.PickUp", "rules.Drop", "rules.Put", "rules.Equip", "rules.Read",
		"rules.Write", "rules.Buy", "rules.Sell", "rules.Strike", "rules.Shoot",
	} {
		if done[deed] == 0 {
			t.Errorf("no bot managed %q", deed)
		}
	}
	if best := sim.Res[rules.Board](g.World()).Best; best.Len() == 0 || best.At(0).Gold == 0 || best.At(0).Kills == 0 {
		t.Errorf("the board has %v", best)
	}
}

func TestSamePlayGivesTheSameWorlds(t *testing.T) {
	first, _ := play(t, 3, 20*time.Second)
	second, _ := play(t, 3, 20*time.Second)
	if first.Hash() != second.Hash() {
		t.Error("two runs differ")
	}
}
