package replicate_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

const crowdSize = 500

// onlooker reads nothing. It acknowledges datagrams so many ticks late, or has a stream if that is 0.
type onlooker struct {
	late    uint64
	updates int
}

func (o *onlooker) Ready(offer replicate.FrameInfo) (epoch, acked uint64, ready bool) {
	return 1, offer.Tick - o.late, true
}
func (*onlooker) Message([]byte)              {}
func (*onlooker) Result(tick.ReliableMessage) {}

func (o *onlooker) Update(frame *wire.Frame) (sure bool) {
	o.updates++
	sure = o.late == 0 || frame.Base == 0 || !frame.SendDatagrams(func([]byte) {})
	if sure {
		frame.FullUpdate()
	}
	return sure
}

// crowd is players who mill about in one sector.
type crowd struct {
	*rig
	onlookers []onlooker // by seat, from 1
	rand      *rand.Rand
}

// newCrowd makes one whose acknowledgements take that many different times, or that has streams if that is 0.
func newCrowd(t testing.TB, delays int) *crowd {
	c := &crowd{newRig(t), make([]onlooker, crowdSize), rand.New(rand.NewPCG(1, 2))}
	core := (*world.World)(c.World)
	c.stream = replicate.NewStream(c.manifest, c.codec, core.Kind().Side(), func(seat tick.Seat) replicate.Client { return &c.onlookers[seat-1] })
	for i := range c.onlookers {
		if delays > 0 {
			c.onlookers[i].late = uint64(1 + i%delays)
		}
		c.in.Joins = append(c.in.Joins, tick.Join{Seat: tick.Seat(i + 1), Player: fmt.Sprint(i)})
	}
	c.step(1)
	for i := range c.onlookers {
		c.Add(c.PlayerEntity(sim.PlayerID(fmt.Sprint(i))), middleOf(0, 0))
	}
	for range 30 {
		c.mill()
	}
	return c
}

// mill runs a tick in which one in ten turns, towards the middle or near it.
func (c *crowd) mill() {
	for i := int(c.Tick() % 10); i < crowdSize; i += 10 {
		e := c.PlayerEntity(sim.PlayerID(fmt.Sprint(i)))
		at := sim.Col[sim.Position](c.World).Get(e)
		c.Add(e, motion.Velocity{X: 30 + 40*c.rand.Float64() - at.X, Y: 30 + 40*c.rand.Float64() - at.Y})
	}
	out := (*world.World)(c.World).Step(tick.In{})
	c.stream.Apply(&out)
	c.stream.Flush(time.Time{})
}

func TestCrowdOnOneSpotIsCodedOnceForEachBaseline(t *testing.T) {
	for delays, want := range map[int]int{0: 1, 8: 8} {
		same(t, fmt.Sprint("chunks with ", delays, " delays"), newCrowd(t, delays).stream.Coded(), want)
	}
}

func TestThoseWhoLeaveTogetherGetNoMoreFramesAndTheRestDo(t *testing.T) {
	c := newCrowd(t, 0)
	for i := range c.onlookers {
		c.onlookers[i].updates = 0
		if i%2 == 0 {
			c.in.Leaves = append(c.in.Leaves, tick.Leave{Seat: tick.Seat(i + 1)})
		}
	}
	c.step(2)
	for i, o := range c.onlookers {
		if want := i % 2 * 2; o.updates != want {
			t.Fatalf("player %d got %d frames, want %d", i, o.updates, want)
		}
	}
}

// BenchmarkOneSpot times a tick of 500 players who all see one another, with their frames but not their sockets.
func BenchmarkOneSpot(b *testing.B) {
	for _, delays := range []int{0, 8} {
		b.Run(fmt.Sprint("delays=", delays), func(b *testing.B) {
			c := newCrowd(b, delays)
			for b.Loop() {
				c.mill()
			}
		})
	}
}
