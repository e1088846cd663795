package coordinator

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/internal/cluster/lease"
	"github.com/orrery/orrery/internal/cluster/placement"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/core"
	"github.com/orrery/orrery/internal/server/env"
	"github.com/orrery/orrery/internal/server/players"
)

func TestPartyWaitsTwoSecondsToHearOfRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &core.Core{Env: &env.Env{Directory: &players.Directory{}, Serving: t.Context()}}
		c := &Coordinator{core: server, placer: placement.New(server.Env)}
		c.placer.SetEpoch(placement.NewEpoch(lease.New(t.Context(), lease.Config{}, 1, time.Now())))

		began, answer := time.Now(), make(chan string)
		c.CheckRoom(tick.WorldID{Kind: "booth", Key: "0"}, 1, func(refusal string) { answer <- refusal })
		if refusal := <-answer; refusal != "" || time.Since(began) != 2*time.Second {
			t.Errorf("got %q after %v", refusal, time.Since(began))
		}
	})
}
