// Crowd is the workload behind docs/reference/performance.md: many things that all move all the time. CROWD_SCENE chooses hub,
// field, curves, duel or market, and CROWD_PLAYERS says how many players the field is sized for. Only the market is saved,
// unless CROWD_SAVED=1.
package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"strconv"
	"sync/atomic"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/sim"
)

func main() {
	s, err := sceneNamed(cmp.Or(os.Getenv("CROWD_SCENE"), "hub"), cmp.Or(os.Getenv("CROWD_PLAYERS"), "200"))
	if err != nil {
		fmt.Fprintln(os.Stderr, "crowd:", err)
		os.Exit(2)
	}
	if s.name == "market" {
		orrery.Main(s.market(), orrery.Options{Route: marketRouter(), Bot: tradingBot})
		return
	}
	s.saved = os.Getenv("CROWD_SAVED") == "1"
	if os.Getenv("ORRERY_DECODE") == "" { // as with Colyseus, or the bots' core would be the limit
		_ = os.Setenv("ORRERY_DECODE", "20")
	}
	orrery.Main(s.game(), orrery.Options{Route: s.router(), Bot: wanderingBot})
}

type scene struct {
	name          string
	seats         int // in one world; 0 for all in one
	residents     int
	width, height float64
	seeAll        bool
	curved        bool // Residents move on arcs.
	saved         bool
}

func sceneNamed(name, playersText string) (scene, error) {
	players, err := strconv.Atoi(playersText)
	if err != nil || players < 1 {
		return scene{}, fmt.Errorf("CROWD_PLAYERS must be a positive whole number, not %q", playersText)
	}
	switch name {
	case "hub":
		return scene{name: name, residents: 60, width: 2000, height: 1600, seeAll: true}, nil
	case "field", "curves":
		side := 8192 * math.Sqrt(float64(players)/200)
		return scene{name: name, residents: 10 * players, width: side, height: side, curved: name == "curves"}, nil
	case "duel":
		return scene{name: name, seats: 2, residents: 20, width: 2000, height: 1600, seeAll: true}, nil
	case "market":
		return scene{name: name, width: 4096, height: 4096}, nil
	}
	return scene{}, fmt.Errorf("CROWD_SCENE must be hub, field, curves, duel or market, not %q", name)
}

// router fills one world after another, in order of arrival.
func (s scene) router() func(context.Context, sim.Login) (sim.WorldID, error) {
	if s.seats == 0 {
		return nil
	}
	var arrivals atomic.Int64
	return func(context.Context, sim.Login) (sim.WorldID, error) {
		return sim.WorldID{Key: strconv.Itoa(int(arrivals.Add(1)-1) / s.seats)}, nil
	}
}
