package integration_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// stride returns how far a player sees an entity move in a tenth of a second on the fake clock.
func stride(c *client.Client, e sim.Entity) space.Vec {
	before, _ := client.Get[sim.Position](c.View(), e)
	time.Sleep(100 * time.Millisecond)
	after, _ := client.Get[sim.Position](c.View(), e)
	return after.Vec().Sub(before.Vec())
}

func TestHeldKeyStopsWhenTheConnectionGoesSilentAndResumesWithIt(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		r, ann := s.joinRaw("mute"), s.join("ann", "")
		walks := func(after time.Duration) bool {
			time.Sleep(after)
			return stride(ann, ann.View().Entities()[0]).X > 0
		}
		r.steer(1, 1, 0)
		wantEqual(t, "walking after 0.8 s of silence", walks(800*time.Millisecond), true)
		wantEqual(t, "walking after 1.4 s", walks(500*time.Millisecond), false)
		r.ack(0)
		wantEqual(t, "walking once heard from", walks(100*time.Millisecond), true)
	})
}

func TestGoClientHoldsAKeyWithoutSendingItAgain(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		ann := s.join("ann", "")
		must(t, ann.Input(motion.Steering{X: 1}))
		wantFullRate(t, ann, 25)
		wantEqual(t, "still walking", stride(ann, ann.View().Self()).X > 0, true)
	})
}

func TestClientThatStopsReadingIsDroppedWithinThirtySecondsAndDelaysNobody(t *testing.T) {
	for name, c := range map[string]struct {
		chatter int32 // bytes a tick
		each    func(r *raw, second uint64)
		reason  string
	}{
		"silent":               {0, func(*raw, uint64) {}, "code=timeout"},
		"sending":              {0, func(r *raw, second uint64) { r.steer(second, 1, 0) }, "read nothing"},
		"acknowledging":        {1000, func(r *raw, second uint64) { r.ack(min(second/2*10, 10)) }, "read nothing"},
		"acknowledging slowly": {1000, func(r *raw, second uint64) { r.ack(second / 3) }, "read nothing"},
		"owed many messages":   {20_000, func(r *raw, _ uint64) { r.ack(0) }, "1024 KiB"},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, s *stage) {
				s.rules.Worlds[0].Grace = -1
				s.options.Limits.MessageBuffer = 1
				ann, r := s.join("ann", ""), s.joinRaw("deaf")
				s.do(ann, Order{Verb: "chatter", N: c.chatter})
				for second := uint64(1); second < 30 && names(ann.View()) != "ann"; second++ {
					c.each(r, second)
					wantFullRate(t, ann, 1)
				}
				wantEqual(t, "drops", s.diary.count("leave deaf dropped"), 1)
				wantText(t, s.log.String(), "disconnected a client", c.reason)
			})
		})
	}
}

func TestClientCannotFillItsMessageBufferWithTheResultsOfItsOwnCommands(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		r, number := s.joinRaw("deaf"), uint64(0)
		throw := slices.IndexFunc(r.schema.Commands, func(e schema.Entry) bool { return e.Name == "throw" })
		send := func(count int) { // Each is for a world that the player is not in, so the server answers it at once.
			for range count {
				number++
				r.send(wire.Request{Kind: wire.Command, Epoch: 9, Number: number, Type: uint64(throw), Value: floats(0)}.Append(nil))
			}
		}
		send(9000)
		for range 17 {
			time.Sleep(time.Second)
			send(450)
		}
		time.Sleep(time.Second)
		wantText(t, s.log.String(), "disconnected a client", "--message-buffer")
	})
}

func TestClientsThatAreBehindShareOneLimit(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.options.Limits.MessageBuffer = 1
		var bursts atomic.Int32
		loud := &s.rules.Worlds[0]
		loud.Grace = -1
		loud.Systems = []sim.System{func(w *sim.World) {
			if bursts.Load() > 0 {
				bursts.Add(-1)
				sim.Broadcast(w, Said{strings.Repeat("a", 100_000)})
			}
		}}
		for i := range 90 {
			s.joinRaw(fmt.Sprint("deaf", i))
		}
		bursts.Store(9) // Each then holds 834,000 bytes beyond its own 64 KiB, so 64 MiB have room for 80.
		time.Sleep(3 * time.Second)
		drops := 0
		for i := range 90 {
			drops += s.diary.count(fmt.Sprintf("leave deaf%d dropped", i))
		}
		wantEqual(t, "drops", drops, 10)
		wantText(t, s.log.String(), "disconnected a client", "64 MiB", "furthest behind")
	})
}

func TestClientThatStopsReadingARealSocketIsDroppedBeforeMuchWaitsForIt(t *testing.T) {
	onBothPumps(t, func(t *testing.T, s *stage) {
		s.options.Limits.MessageBuffer = 1
		loud := &s.rules.Worlds[0]
		loud.Grace, loud.Systems = -1, []sim.System{func(w *sim.World) { sim.Broadcast(w, Said{strings.Repeat("a", 100_000)}) }}
		ann, err := s.connect(s.rules, map[string]string{"kind": "booth"})
		must(t, err)
		s.joinRaw("deaf")
		s.log.await(t, "disconnected a client", "1024 KiB", "--message-buffer", "address=127.0.0.1")
		s.diary.await(t, "leave deaf dropped")
		s.do(ann, Order{Verb: "add"})
	})
}
