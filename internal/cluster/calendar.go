package cluster

import (
	"sync/atomic"
	"time"
)

// longestHold is how far back the registry's clock may be set before a calendar follows it, and does not wait for it.
const longestHold = time.Minute

// Calendar gives a node the cluster's date, which is the registry's. Of the node's own clock it uses only how much time
// has passed. One goroutine at a time may call Learn, and any the rest.
type Calendar struct {
	origin time.Time
	offset atomic.Int64 // the date at origin, in Unix nanoseconds
	latest atomic.Int64 // that has been given out or heard of, in Unix milliseconds
}

// NewCalendar makes a calendar that must learn before it is read.
func NewCalendar(now time.Time) *Calendar { return &Calendar{origin: now} }

// Learn takes a date that the registry read between two times. The calendar changes no more than it must to agree with
// that, so a slow answer does no harm.
func (c *Calendar) Learn(sent, answered, date time.Time) {
	least, most := date.Add(-answered.Sub(c.origin)), date.Add(-sent.Sub(c.origin))
	c.offset.Store(min(max(c.offset.Load(), least.UnixNano()), most.UnixNano()))
}

// Date returns the date. Rather than go back by up to longestHold, it stands still.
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
	for latest := c.latest.Load(); latest < date.UnixMilli() && !c.latest.CompareAndSwap(latest, date.UnixMilli()); {
		latest = c.latest.Load()
	}
}
