package rules

import (
	"testing"
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/space"
)

func TestAttacksHitWhereALaggingPlayerSawTheMonster(t *testing.T) {
	for _, command := range []any{Strike{}, Shoot{}} {
		for lag, hits := range map[time.Duration]bool{0: false, 300 * time.Millisecond: true} {
			g, w, ann, _ := pairInDungeon(t)
			w.Teleport(ann.Entity(), hall)
			runner := dummy(w, hall.Add(space.Vec{X: 16}))
			ann.SetLag(lag)
			g.Run(time.Second)
			w.Add(runner, motion.Velocity{Y: 150})
			g.Run(200 * time.Millisecond)
			must(t, ann.Command(command))
			g.Run(time.Second)
			if hit := harm(w, runner) > 0; hit != hits {
				t.Errorf("%T with a lag of %v: hit is %v", command, lag, hit)
			}
		}
	}
}
