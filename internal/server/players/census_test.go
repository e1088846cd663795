package players_test

import (
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
)

func TestClientIsInNoAudienceBeforeItsWelcome(t *testing.T) {
	r := start(t)
	r.held["load"] = true
	ann := r.dial("ann", "park", false)
	r.step(2)
	same(t, "seated, and welcomes", []any{r.directory.Seated("ann"), ann.starts}, []any{true, 0})
	same(t, "the audience", len(r.directory.Audience(tick.WorldID{})), 0)
	r.held["load"] = false
	r.settle()
	for in, want := range map[tick.WorldID]int{{}: 1, {Kind: "park", Key: "0"}: 1, {Kind: "hub", Key: "0"}: 0} {
		same(t, "the audience in "+in.Kind, len(r.directory.Audience(in)), want)
	}
}
