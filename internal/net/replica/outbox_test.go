package replica_test

import (
	"testing"

	"github.com/orrery/orrery/internal/net/replica"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/sim"
)

func TestCommandsBeyondWhatTheServerQueuesWaitForAnswers(t *testing.T) {
	r, sent := fired(t), 2
	for range 298 {
		_, err := r.Command(Fire{})
		must(t, err)
		sent += len(r.Due())
	}
	r.Hello()
	receive(t, r, welcome(t, true))
	receive(t, r, &wire.Enter{Epoch: 2, TickRate: 30, LastCommand: 1})
	if again := r.Due(); sent != 256 || len(again) != 256 {
		t.Fatalf("of 300 commands, %d went at first and %d on the next connection", sent, len(again))
	}
	_, err := r.Receive(wire.AppendResult(wire.NoFrame(), 2, "", ""))
	due := r.Due()
	if err != nil || len(due) != 1 {
		t.Fatalf("an answer let %d go, %v", len(due), err)
	}
	next, err := wire.ReadRequest(due[0])
	must(t, err)
	if next.Number != 258 {
		t.Errorf("the next to go was %d", next.Number)
	}
}

func TestClientWithNothingToAckAndNoInputHeldSaysNothing(t *testing.T) {
	for _, datagrams := range []bool{false, true} {
		manifest := manifestOf(t, sim.Input[Fire]("fire"))
		r := replica.New(manifest, wire.Hello{})
		r.UseDatagrams(datagrams)
		receive(t, r, &wire.Welcome{Protocol: wire.Version, Schema: manifest})
		want := func(when string, want int) {
			t.Helper()
			said := 0
			for range 4 {
				message := r.Datagram()
				if !datagrams {
					message = r.Ack()
				}
				said += min(1, len(message))
			}
			if said != want {
				t.Errorf("%s, with datagrams %v: it spoke %d times of 4, want %d", when, datagrams, said, want)
			}
		}
		_, err := r.Receive(wire.NoFrame())
		must(t, err)
		want("after a heartbeat", 1)
		err = r.Input(Fire{1})
		must(t, err)
		want("holding an input", 4)
		err = r.Input(Fire{})
		must(t, err)
		want("having let go", 0)
	}
}

func TestZeroThatIsNotNeutralCountsAsHeld(t *testing.T) {
	type Throttle struct {
		Level int32 `orrery:"neutral=5"`
	}
	manifest := manifestOf(t, sim.Input[Throttle]("throttle"))
	r := replica.New(manifest, wire.Hello{})
	receive(t, r, &wire.Welcome{Protocol: wire.Version, Schema: manifest})
	for level, held := range map[int32]bool{0: true, 5: false} {
		must(t, r.Input(Throttle{level}))
		if speaks := r.Ack() != nil; speaks != held {
			t.Errorf("at %d it speaks: %v", level, speaks)
		}
	}
}
