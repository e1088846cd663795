package scheduler

import (
	"context"
	"errors"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/ops/metrics"
)

// maxLooks is how many looks a world answers between two ticks. Others wait their turn.
const maxLooks = 4

// Look runs a function in the world's turn, between two ticks. It causes no tick, so a world cannot tell that it
// is watched. The function only reads, and may still be run after ctx has ended.
func (r *Runner) Look(ctx context.Context, look func(w *world.World)) error {
	done := make(chan struct{})
	select {
	case r.Inbox.looks <- func() { look(r.world); close(done) }:
		r.Inbox.looked.Store(true)
		if r.Inbox.dozing.Load() {
			r.Inbox.wake()
		}
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Order has the next tick carry out an order, and returns why it did not, or "". After an error it yet may.
func (r *Runner) Order(ctx context.Context, order tick.AdminOrder) (refusal string, err error) {
	outcome := make(chan string, 1)
	if !r.Inbox.Offer(func(in *tick.In) { in.Orders, r.ordering = append(in.Orders, order), append(r.ordering, outcome) }) {
		return "", errors.New("the world's inbox is full")
	}
	select {
	case refusal = <-outcome:
		return refusal, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// account follows a tick of so many acts. It tells the meter, and those who gave orders.
func (r *Runner) account(out *tick.Out, took time.Duration, acts int) {
	if r.Meter != nil && (r.Meter.Ticked(took, acts) || out.CanIdle || out.Closed) {
		r.Meter.Publish(r.world.Table().Len())
	}
	if count := int32(r.world.Quarantined()); count != r.quarantined.Load() {
		r.quarantined.Store(count)
	}
	if len(r.ordering) > 0 {
		r.held.Store(r.world.PausedByOperator())
		for i, outcome := range r.ordering {
			outcome <- out.OrderRefusals[i]
		}
		r.ordering = nil
	}
}

// answerLooks never waits, since nobody else takes from the channel.
func (i *Inbox) answerLooks() {
	if !i.looked.Load() {
		return
	}
	i.looked.Store(false)
	for range len(i.looks) {
		(<-i.looks)()
	}
}

// Describe fills in the runner's part of a world's census. Any goroutine may call it.
func (r *Runner) Describe(c *metrics.WorldCensus) {
	c.Ticks, c.Quarantined = int(r.tray.count.Load()), int(r.quarantined.Load())
	if r.Meter != nil {
		c.Tick, c.WorstTick, c.Entities = r.Meter.Recent()
	}
	switch {
	case c.State != metrics.Running:
	case r.held.Load():
		c.State = metrics.Paused
	case r.Inbox.dozing.Load():
		c.State = metrics.Idle
	}
}

// Waiting counts the seat's acts that no tick has taken. Any goroutine may call it.
func (m *Mailbox) Waiting() (count int) {
	for verb := range m.queued {
		count += int(m.queued[verb].Load())
	}
	return count
}

// Unheard counts the events that are queued or being heard.
func (ls *Listeners) Unheard() int { return int(ls.unheard.Load()) }
