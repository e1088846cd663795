// Package bot plays Delve as a person would, from what a client can see. The load command runs it.
package bot

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/examples/delve/rules"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// Pace is the time between two of a bot's decisions.
const Pace = 100 * time.Millisecond

// Player returns a bot that goes round for ever: errands in the hub, and then a run or a walk in the wilds.
func Player(maps rules.Maps) client.Bot {
	return func(ctx context.Context, c *client.Client) error {
		brain := NewBrain(maps, rand.Uint64())
		ticker := time.NewTicker(Pace)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-ticker.C:
			}
			step := brain.Decide(c.View())
			if err := c.Input(step.Steer); err != nil {
				return err
			}
			if step.Command == nil {
				continue
			}
			if err := c.Command(ctx, step.Command); err != nil && !partOfPlay(err) {
				return err
			}
		}
	}
}

// partOfPlay is true if the rules said no, as when another was quicker, or if the bot had just changed worlds.
func partOfPlay(err error) bool {
	refusal, ok := errors.AsType[*client.Error](err)
	return ok && (refusal.Code == "rejected" || refusal.Code == "left")
}

// Step is what a bot does next.
type Step struct {
	Steer   motion.Steering
	Command any // or nil
}

// Brain decides for one bot. It does no I/O, so a test can run it on orrerytest.
type Brain struct {
	maps rules.Maps
	rand *rand.Rand

	view  *client.View
	here  space.Vec
	visit visit
}

// visit is what a bot remembers of the world that it is in.
type visit struct {
	world    sim.WorldID
	began    sim.Time
	attacked sim.Time
	chores   []func(*Brain) any // commands to get through, one a step
	roam     bool               // whether to go to the wilds next
	heading  float64
}

// NewBrain returns a brain whose whims follow from a seed.
func NewBrain(maps rules.Maps, seed uint64) *Brain {
	return &Brain{maps: maps, rand: rand.New(rand.NewPCG(seed, 0))}
}

// Decide looks at the world and returns the next step.
func (b *Brain) Decide(view *client.View) Step {
	b.view = view
	b.here = b.at(view.Self())
	if view.World() != b.visit.world {
		b.visit = visit{world: view.World(), began: view.Now(), chores: chores, roam: b.rand.IntN(4) == 0, heading: 6 * b.rand.Float64()}
	}
	switch view.World().Kind {
	case rules.RunKind:
		return b.inRun()
	case rules.WildsKind:
		return b.inWilds()
	}
	return b.inHub()
}
