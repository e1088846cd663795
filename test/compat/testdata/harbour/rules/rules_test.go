package rules

import (
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func order(t *testing.T, p *orrerytest.Player, verb Verb, text string) {
	t.Helper()
	if err := p.Command(Order{Verb: verb, Text: text}); err != nil {
		t.Fatal(err)
	}
}

func TestSailorTakesACoinAndStopsAtTheQuay(t *testing.T) {
	g := orrerytest.Start(t, Game)
	ann := g.Join("ann")
	g.World().Spawn(Item{Name: "coin"}, sim.Position{X: 70, Y: 8}, motion.Round(2), motion.Sensor{})
	ann.Input(motion.Steering{X: 1})
	g.Run(900 * time.Millisecond)
	purse, _ := client.Get[Purse](ann.View(), ann.Entity())
	if at, _ := client.Get[sim.Position](ann.View(), ann.Entity()); purse.Coins != 1<<60+1 || at.X < 89.8 || at.X > 90.2 {
		t.Errorf("she has %d coins, at %v", purse.Coins, at)
	}
}

func TestTitleOutlastsAVoyageAndARestart(t *testing.T) {
	g := orrerytest.Start(t, Game)
	ann := g.Join("ann")
	order(t, ann, Promote, "the bold")
	order(t, ann, Sail, "isles")
	g.Run(time.Second)
	if err := g.Restart(Game, time.Minute); err != nil {
		t.Fatal(err)
	}
	if err := ann.Reconnect(); err != nil {
		t.Fatal(err)
	}
	if sailor, _ := client.Get[Sailor](ann.View(), ann.Entity()); sailor.Title != sim.Some("the bold") || ann.View().World() != (sim.WorldID{Kind: "isles", Key: "0"}) {
		t.Errorf("she is %+v, in %v", sailor, ann.View().World())
	}
}

func TestTwoWhoQueueRaceEachOtherInFairWeather(t *testing.T) {
	g := orrerytest.Start(t, Game)
	orrerytest.Answer(g, Forecaster)
	ann, bea := g.Join("ann"), g.Join("bea")
	order(t, ann, Ask, "")
	order(t, ann, Race, "")
	order(t, bea, Race, "")
	g.Run(2 * time.Second)
	if forecast := sim.Res[Almanac](g.World()).Forecast; forecast != "fair" || ann.World() != bea.World() || ann.World().ID().Kind != "regatta" {
		t.Errorf("the forecast is %q, and they are in %v and %v", forecast, ann.World().ID(), bea.World().ID())
	}
}
