package node

import (
	"sync"
	"time"

	"github.com/orrery/orrery/internal/net/replicate"
)

// weighTime is how long a room's frames are weighed after the console last asked.
const weighTime = 10 * time.Second

// weighing is what a room has sent since somebody began to watch it. Its lock is the follower's and the console's.
type weighing struct {
	mu           sync.Mutex
	began, asked time.Time
	scale        replicate.BitCounts
}

// flush sends the newest frame, and counts for the metrics and for whoever watches.
func (r *room) flush(now time.Time) {
	if w := r.weighing.Load(); w == nil {
		r.stream.Flush(now)
	} else {
		w.mu.Lock()
		defer w.mu.Unlock()
		r.stream.FlushAndMeasure(now, &w.scale)
		if now.Sub(w.asked) > weighTime {
			r.weighing.Store(nil)
		}
	}
	if skipped := r.stream.TakeSkipped(); skipped > 0 && r.counts != nil {
		r.counts.Skipped.Add(int64(skipped))
	}
}

func (r watchedRoom) Weigh() (map[string]float64, time.Duration) {
	now := time.Now()
	w := r.weighing.Load()
	if w == nil {
		w = &weighing{began: now}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	r.weighing.Store(w)
	w.asked = now
	bytes, rest := map[string]float64{}, w.scale.Frames
	for i, bits := range w.scale.Components {
		bytes[r.node.config.Rules.Manifest.Components[i].Name], rest = float64(bits)/8, rest-bits
	}
	bytes["(entities)"] = float64(rest) / 8
	return bytes, now.Sub(w.began)
}
