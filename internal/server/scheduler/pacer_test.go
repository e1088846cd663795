package scheduler

import (
	"slices"
	"testing"
	"time"
)

func TestPacerKeepsToItsBeatAndCatchesUpByThreeTicksAtMost(t *testing.T) {
	for name, c := range map[string]struct {
		first time.Duration // how long the first tick takes; the rest take no time
		waits []time.Duration
		lost  time.Duration
	}{
		"on time":       {4, []time.Duration{6, 10, 10, 10}, 0},
		"a little late": {25, []time.Duration{0, 0, 5, 10}, 0},
		"very late":     {1000, []time.Duration{0, 0, 0, 10}, 970},
	} {
		p, now := pacer{rate: time.Second / 10}, time.Time{}.Add(c.first)
		var waits []time.Duration
		var lost time.Duration
		for range c.waits {
			wait, gone := p.advance(now)
			waits, lost, now = append(waits, wait), lost+gone, now.Add(wait)
		}
		if !slices.Equal(waits, c.waits) || lost != c.lost {
			t.Errorf("%s: waited %v and lost %v, want %v and %v", name, waits, lost, c.waits, c.lost)
		}
	}
}
