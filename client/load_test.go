package client_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/tooling/load"
)

func TestLoadCountsABotThatIsBackAsAReconnectAndOneThatIsNotAsAnError(t *testing.T) {
	for staysAway, want := range map[bool][3]int{false: {1, 2, 0}, true: {0, 1, 1}} {
		onStage(t, func(t *testing.T, s *stage) {
			time.AfterFunc(time.Second, func() { s.last().cut() })
			time.AfterFunc(3*time.Second, func() {
				s.refusing.Store(staysAway)
				s.last().cut()
			})
			report, err := load.Run(t.Context(), load.Config{
				Game: counter(), URL: address, Options: client.Options{HTTPClient: s.http}, Players: 1, For: 5 * time.Second, Progress: func(string) {},
			})
			wantEqual(t, "players, reconnects and errors", [3]int{report.Players, report.Reconnects, report.Errors}, want)
			wantEqual(t, "failed", err != nil, staysAway)
		})
	}
}
