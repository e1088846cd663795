//go:build unix

package players

import (
	"testing"
	"time"

	"github.com/orrery/orrery/client"
)

// BenchmarkIdle reports the CPU that a server uses while it has nothing to do. The paused worlds' share includes their
// clients' heartbeats.
func BenchmarkIdle(b *testing.B) {
	for _, scene := range []struct {
		name string
		set  func(s *server)
	}{
		{"none", func(*server) {}},
		{"empty=500", func(s *server) { leave(s.fill("lingering", 500, 1, client.Options{})) }},
		{"paused=200", func(s *server) { s.fill("paused", 200, 1, client.Options{}) }},
	} {
		b.Run(scene.name, func(b *testing.B) {
			s := newServer(b)
			scene.set(s)
			time.Sleep(3 * time.Second) // for the last saves
			before, began := s.cpu(), time.Now()
			for b.Loop() {
				time.Sleep(5 * time.Second)
			}
			b.ReportMetric(millis(s.cpu()-before)/time.Since(began).Seconds(), "cpu-ms/s")
			b.ReportMetric(0, "ns/op")
		})
	}
}
