package match_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/match"
)

// BenchmarkPass is one pass over 10,000 tickets that have waited up to 100 s, by default solos rated around 1,500.
func BenchmarkPass(b *testing.B) {
	type ticket = match.Ticket
	random := rand.New(rand.NewPCG(1, 1))
	widening := func(players int) match.Rules {
		return match.Rules{Min: players, Max: players, Gap: 20, GapPerSecond: 2}
	}
	mixed := func(t *ticket) { t.Size = 1 + random.IntN(4) }
	for _, c := range []struct {
		name  string
		rules match.Rules
		edit  func(*ticket)
	}{
		{"duels", widening(2), func(*ticket) {}},
		{"parties", widening(10), mixed},
		{"parties unrated", fours, mixed},
		{"hundreds", widening(100), mixed},
		{"hundreds from any size", widening(100), func(t *ticket) { t.Size = 1 + random.IntN(100) }},
		{"too far apart", widening(2), func(t *ticket) { t.Rating *= 1e9 }},
		{"too sparse for a hundred", match.Rules{Min: 100, Max: 100, Gap: 70}, func(t *ticket) { t.Rating = random.Float64() * 1e4 }},
		{"too narrow", match.Rules{Min: 4, Max: 4, GapPerSecond: 1}, func(t *ticket) {
			t.Size = 3
			if t.ID >= 5000 {
				t.Size, t.Waited = 1, 0
			}
		}},
		{"threes for four", widening(4), func(t *ticket) { t.Size = 3 }},
		{"threes for four unrated", fours, func(t *ticket) { t.Size = 3 }},
		{"evens for eleven", widening(11), func(t *ticket) { t.Size = 2 + 2*random.IntN(2) }},
		{"evens and a distant solo", widening(11), func(t *ticket) {
			t.Size = 2 + 2*random.IntN(2)
			if t.ID == 0 {
				t.Size, t.Rating = 1, 1e6
			}
		}},
		{"same rating", widening(4), func(t *ticket) { t.Rating = 1500 }},
		{"all modes differ", widening(2), func(t *ticket) { t.Mode = fmt.Sprint("mode ", t.ID) }},
		{"all modes differ and play", widening(1), func(t *ticket) { t.Mode = fmt.Sprint("mode ", t.ID) }},
	} {
		tickets := make([]ticket, 10_000)
		for i := range tickets {
			waited := time.Duration(len(tickets)-i) * 10 * time.Millisecond
			tickets[i] = ticket{ID: uint64(i), Size: 1, Rating: 1500 + 300*random.NormFloat64(), Waited: waited}
			c.edit(&tickets[i])
		}
		b.Run(c.name, func(b *testing.B) {
			matches := 0
			for b.Loop() {
				matches = len(matcher.Pass(c.rules, tickets))
			}
			b.ReportMetric(float64(matches), "matches")
		})
	}
}
