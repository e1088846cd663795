package orrerytest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func TestOnlyARefusalFromRouteIsShown(t *testing.T) {
	for want, failure := range map[string]error{
		"denied: members only": orrery.Refuse("members only"),
		"busy: the server cannot find a world just now; try again": errors.New("no answer from db.internal"),
	} {
		route := func(context.Context, sim.Login) (sim.WorldID, error) { return sim.WorldID{}, failure }
		_, err := orrerytest.StartWith(t, game, orrerytest.Options{Route: route}).TryJoin(sim.Login{Player: "ann"})
		refusal, ok := errors.AsType[*client.Error](err)
		if !ok {
			t.Fatalf("got %v, want %q", err, want)
		}
		if got := fmt.Sprint(refusal.Code, ": ", refusal.Reason); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
