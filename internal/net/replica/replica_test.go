package replica_test

import (
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/net/replica"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/sim"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receive(t *testing.T, r *replica.Replica, message wire.Control) replica.Outcome {
	t.Helper()
	outcome, err := r.Receive(wire.Marshal(message))
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func welcome(t *testing.T, resumed bool) *wire.Welcome {
	return &wire.Welcome{Protocol: wire.Version, Resumed: resumed, Schema: manifestOf(t, sim.Command[Fire]("fire"))}
}

// fired is in epoch 1, and has sent three commands, of which the first is answered.
func fired(t *testing.T) *replica.Replica {
	r, err := welcomed(t, *welcome(t, false))
	must(t, err)
	receive(t, r, &wire.Enter{Epoch: 1, TickRate: 30})
	for range 3 {
		_, err = r.Command(Fire{})
		must(t, err)
	}
	r.Due()
	if _, err := r.Receive(wire.AppendResult(wire.NoFrame(), 1, "", "")); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestHelloCountsOnlyTheCommandsThatWereSent(t *testing.T) {
	r := fired(t)
	r.Disconnect()
	if _, err := r.Command(Fire{}); r.Due() != nil || err != nil {
		t.Errorf("a command went with no connection: %v", err)
	}
	control, err := wire.Unmarshal(r.Hello())
	must(t, err)
	if hello := control.(*wire.Hello); hello.Epoch != 1 || hello.Heard != 1 || hello.Commands != 3 {
		t.Errorf("got %+v", hello)
	}
}

func TestTakenCommandsAreGivenUpOnIfAnyWelcomeSinceWasNotResumed(t *testing.T) {
	for _, welcomes := range [][]bool{{true}, {false}, {false, true}} {
		r := fired(t)
		for _, resumed := range welcomes {
			r.Hello()
			receive(t, r, welcome(t, resumed))
		}
		outcome := receive(t, r, &wire.Enter{Epoch: 2, TickRate: 30, LastCommand: 2})
		sent := r.Due()
		lost := len(outcome.Reliables) == 1 && outcome.Reliables[0].Command == 2 && outcome.Reliables[0].Code == replica.Lost
		if lost != slices.Contains(welcomes, false) || len(sent) != 1 {
			t.Fatalf("after %v: %+v", welcomes, outcome)
		}
		again, err := wire.ReadRequest(sent[0])
		must(t, err)
		if again.Number != 3 || again.Epoch != 1 {
			t.Errorf("it sent again %+v", again)
		}
		receive(t, r, &wire.Enter{Epoch: 3, TickRate: 30})
		if len(r.Due()) > 0 {
			t.Error("it sent a command twice on one connection")
		}
	}
}

func TestOnlySoManyCommandsWait(t *testing.T) {
	r := fired(t)
	for waiting := 2; waiting <= 10_000; waiting++ {
		if _, err := r.Command(Fire{}); (err != nil) != (waiting == 10_000) {
			t.Fatalf("with %d waiting: %v", waiting, err)
		}
	}
}
