package room

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/ops/metrics"
)

// These methods make a room a console.RunningWorld.

// measureTime is how long a room's frames are measured after the console last asked.
const measureTime = 10 * time.Second

// Look runs a function that only reads, between two ticks. The meter may be nil.
func (r *Room) Look(ctx context.Context, read func(*world.World, *metrics.WorldMeter)) error {
	ctx, release := r.whileTicking(ctx)
	defer release()
	return r.runner.Inspect(ctx, func(w *world.World) { read(w, r.runner.Meter) })
}

// Order has the next tick carry out an operator's order. It returns why the world refused, or "".
func (r *Room) Order(ctx context.Context, order tick.AdminOrder) (refusal string, err error) {
	ctx, release := r.whileTicking(ctx)
	defer release()
	return r.runner.Order(ctx, order)
}

// whileTicking returns a context that also ends once the room will have no more ticks.
func (r *Room) whileTicking(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-r.ticksOver:
		case <-r.gone:
		case <-ctx.Done():
		}
		cancel(console.Refuse(http.StatusNotFound, "the world has ended"))
	}()
	return ctx, func() { cancel(nil) }
}

// bandwidth is what a room has sent since the console began to watch it.
type bandwidth struct {
	mu           sync.Mutex // The publisher and the console share it.
	began, asked time.Time
	bits         replicate.BitCounts
}

func (r *Room) flushAndMeasure(now time.Time, b *bandwidth) {
	b.mu.Lock()
	defer b.mu.Unlock()
	r.stream.FlushAndMeasure(now, &b.bits)
	if now.Sub(b.asked) > measureTime {
		r.bandwidth.Store(nil)
	}
}

// Weigh has what clients are sent measured for the next few seconds. It returns the bytes so far by
// component, and for how long they have been measured.
func (r *Room) Weigh() (bytes map[string]float64, over time.Duration) {
	now := time.Now()
	b := r.bandwidth.Load()
	if b == nil {
		b = &bandwidth{began: now}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	r.bandwidth.Store(b)
	b.asked = now
	bytes = map[string]float64{}
	rest := b.bits.Frames
	for i, bits := range b.bits.Components {
		bytes[r.host.Game.Manifest.Components[i].Name] = float64(bits) / 8
		rest -= bits
	}
	bytes["(entities)"] = float64(rest) / 8
	return bytes, now.Sub(b.began)
}
