package scheduler

import (
	"context"
	"errors"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/ops/metrics"
)

// maxInspections is how many inspections a world runs between two ticks. Others wait their turn.
const maxInspections = 4

// Inspect runs a function in the world's turn, between two ticks. It causes no tick, so a world
// cannot tell that it is watched. The function only reads, and may still run after ctx has ended.
func (r *Runner) Inspect(ctx context.Context, read func(w *world.World)) error {
	done := make(chan struct{})
	inspection := func() {
		read(r.world)
		close(done)
	}
	select {
	case r.Inbox.inspections <- inspection:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	r.Inbox.hasInspections.Store(true)
	if r.Inbox.Idle() {
		r.Inbox.wake()
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// runInspections never waits, since nobody else takes from the channel.
func (i *Inbox) runInspections() {
	if !i.hasInspections.Load() {
		return
	}
	i.hasInspections.Store(false)
	for range len(i.inspections) {
		inspect := <-i.inspections
		inspect()
	}
}

// Order has the next tick carry out an operator's order. It returns why the world refused, or "".
// After an error the order may still be carried out.
func (r *Runner) Order(ctx context.Context, order tick.AdminOrder) (refusal string, err error) {
	result := make(chan string, 1)
	accepted := r.Inbox.Offer(func(in *tick.In) {
		in.Orders = append(in.Orders, order)
		r.orderResults = append(r.orderResults, result)
	})
	if !accepted {
		return "", errors.New("the world's inbox is full")
	}
	select {
	case refusal = <-result:
		return refusal, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// reportTick tells the meter about a tick, and answers the orders that were in it.
func (r *Runner) reportTick(out *tick.Out, took time.Duration, acts int) {
	if r.Meter != nil {
		secondIsOver := r.Meter.Ticked(took, acts)
		if secondIsOver || out.CanIdle || out.Closed {
			r.Meter.Publish(r.world.Table().Len())
		}
	}
	if count := int32(r.world.Quarantined()); count != r.quarantined.Load() {
		r.quarantined.Store(count)
	}
	if len(r.orderResults) > 0 {
		r.frozen.Store(r.world.PausedByOperator())
		for i, result := range r.orderResults {
			result <- out.OrderRefusals[i]
		}
		r.orderResults = nil
	}
}

// Describe fills in the runner's part of a world's census. Any goroutine may call it.
func (r *Runner) Describe(c *metrics.WorldCensus) {
	c.Ticks = int(r.output.count.Load())
	c.Quarantined = int(r.quarantined.Load())
	if r.Meter != nil {
		c.Tick, c.WorstTick, c.Entities = r.Meter.Recent()
	}
	switch {
	case c.State != metrics.Running:
	case r.frozen.Load():
		c.State = metrics.Paused
	case r.Inbox.Idle():
		c.State = metrics.Idle
	}
}

// HasQuarantine reports whether the world had anything in quarantine after its last tick.
func (r *Runner) HasQuarantine() bool { return r.quarantined.Load() > 0 }
