package integration_test

import (
	"sync"
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

// Census sums up a world's guests, so that a client can check its view of any tick.
type Census struct{ Guests, Sum int32 }

func (c *Census) add(e sim.Entity, guest Guest) {
	c.Guests, c.Sum = c.Guests+1, c.Sum+int32(e)*(1+guest.Tally)
}

// bustle replaces one resident and changes every guest, in every tick.
func bustle(w *sim.World) {
	guests := sim.Col[Guest](w)
	for e := range sim.Join(guests) {
		if w.PlayerID(e) == "" && guests.Len() > 50 {
			w.Destroy(e)
		}
	}
	for guests.Len() <= 50 {
		w.Spawn(Guest{}, sim.Position{X: w.Rand().Float64() * 1000}, motion.Velocity{X: 100})
	}
	var census Census
	for e := range sim.Join(guests) {
		guests.Mut(e).Tally += int32(w.Rand().IntN(3))
		census.add(e, guests.Get(e))
	}
	*sim.MutRes[Census](w) = census
}

func wantRightView(t *testing.T, v *client.View) {
	t.Helper()
	var seen Census
	for e, guest := range client.All[Guest](v) {
		seen.add(e, guest)
	}
	wantEqual(t, "the guests in view", seen, client.Res[Census](v))
	wantEqual(t, "the player is in view", v.Has(v.Self()), true)
}

func TestEveryViewIsRightWhilePlayersJoinAndLeaveOnEveryTick(t *testing.T) {
	churn := func(t *testing.T, s *stage) {
		s.rules.Types = append(s.rules.Types, sim.Resource[Census]("census", sim.Replicated))
		s.rules.Worlds[0].Systems = append(s.rules.Worlds[0].Systems, bustle)
		s.rules.Worlds[0].TickRate = 60
		watch := func(c *client.Client, updates int, each func()) {
			for range updates {
				v, err := c.Next(t.Context())
				if err != nil {
					t.Error(err)
					return
				}
				wantRightView(t, v)
				each()
			}
		}
		visit := func() {
			c, err := s.tryJoin("visitor", "")
			if err != nil {
				t.Error(err)
				return
			}
			defer c.Close()
			wantRightView(t, c.View())
			watch(c, 3, func() { _ = c.Input(motion.Steering{Y: 1}) })
		}
		var visitors sync.WaitGroup
		ann := s.join("ann", "")
		watch(ann, 40, func() { visitors.Go(visit) })
		visitors.Wait()
		for range 5 { // a leave waits for the input before it
			s.do(ann, Order{Verb: "add"})
		}
		wantEqual(t, "visitors who left", s.diary.count("leave visitor"), 40)
	}
	t.Run("pipes", func(t *testing.T) { onFakeClock(t, churn) })
	onBothPumps(t, churn)
}
