//go:build unix

package players

import (
	"testing"
	"time"

	"github.com/orrery/orrery/client"
)

// BenchmarkReturn restarts a server under 500 saved matches, and times from its port opening until all 1,000 players
// have a frame. After the longer outage, every client's back-off is at its longest.
func BenchmarkReturn(b *testing.B) {
	const matches, players = 500, 1000
	for _, outage := range []time.Duration{0, 5 * time.Second} {
		b.Run("outage="+outage.String(), func(b *testing.B) {
			s, back := newServer(b), make(chan error, 2*players)
			clients := s.fill("match", matches, 2, client.Options{OnState: func(state client.State, cause error) {
				if state != client.Reconnecting {
					back <- cause
				}
			}})
			var stopping, slowest time.Duration
			for b.Loop() {
				began := time.Now()
				s.stop()
				stopping = max(stopping, time.Since(began))
				time.Sleep(outage)
				s.start()
				opened := time.Now()
				for range players {
					must(b, <-back)
				}
				slowest = max(slowest, time.Since(opened))
				for _, c := range clients {
					if c.View().RolledBack() {
						b.Fatalf("%v was rolled back", c.View().World())
					}
				}
			}
			b.ReportMetric(millis(stopping), "stop-ms")
			b.ReportMetric(millis(slowest), "all-playing-ms")
			b.ReportMetric(0, "ns/op")
		})
	}
}
