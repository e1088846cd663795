package lease

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/storage/store"
)

// longestHold is how far back the registry's clock may be set before a calendar follows it. Up to that,
// the calendar stands still until the registry's clock has caught up.
const longestHold = time.Minute

// Calendar gives a node the cluster's date, which is the registry's. Of the node's own clock it uses only
// how much time has passed. One goroutine at a time may call Read or Learn, and any may call the rest.
type Calendar struct {
	origin time.Time
	offset atomic.Int64 // The date at the origin, in Unix nanoseconds.
	latest atomic.Int64 // The latest date that has been given out or heard of, in Unix milliseconds.
}

// NewCalendar makes a calendar, which must learn the date before it is asked.
func NewCalendar(now time.Time) *Calendar { return &Calendar{origin: now} }

// Read asks the registry for the date, and learns from the answer.
func (c *Calendar) Read(ctx context.Context, registry store.Registry, clock func() time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, renewTime)
	defer cancel()
	sent := clock()
	date, err := registry.Date(ctx)
	if err == nil {
		c.Learn(sent, clock(), date)
	}
	return err
}

// Learn takes a date that the registry read between two times. The calendar changes no more than it must
// to agree with that, so a slow answer does no harm.
func (c *Calendar) Learn(sent, answered, date time.Time) {
	least := date.Add(-answered.Sub(c.origin)).UnixNano()
	most := date.Add(-sent.Sub(c.origin)).UnixNano()
	c.offset.Store(min(max(c.offset.Load(), least), most))
}

// Date returns the date, given the node's own clock.
func (c *Calendar) Date(now time.Time) time.Time {
	date := time.Unix(0, c.offset.Load()).Add(now.Sub(c.origin)).UnixMilli()
	for {
		latest := c.latest.Load()
		if date <= latest && latest-date <= longestHold.Milliseconds() {
			return time.UnixMilli(latest)
		}
		if c.latest.CompareAndSwap(latest, date) {
			return time.UnixMilli(date)
		}
	}
}

// Hear takes a date that another node has given out, so that what comes from there sees no earlier one here.
func (c *Calendar) Hear(date time.Time) {
	for {
		latest := c.latest.Load()
		if latest >= date.UnixMilli() || c.latest.CompareAndSwap(latest, date.UnixMilli()) {
			return
		}
	}
}
