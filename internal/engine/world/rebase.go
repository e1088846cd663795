package world

import (
	"cmp"
	"math"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Each world has its own clock. So a time that comes from another world, in a character or in an
// event, is shifted to keep its distance from the present.

// shiftTime adds to a time. One that stands for "never" must not wrap around, and the result must not
// be 0, which would mean that it was never set.
func shiftTime(t, by int64) int64 {
	switch {
	case t == math.MaxInt64, by > 0 && t > math.MaxInt64-by:
		return math.MaxInt64
	case t == math.MinInt64, by < 0 && t < math.MinInt64-by:
		return math.MinInt64
	}
	return cmp.Or(t+by, -1)
}

// momentFor returns what must go with an event, given by pointer, that leaves this world now.
func (w *World) momentFor(event any) tick.Moment {
	if !w.game.HoldsTime(event) {
		return tick.Moment{}
	}
	return tick.Moment{Instance: w.instance, Now: w.Now()}
}

// rebase returns an event, given by pointer, with its times on this world's clock. It leaves the
// original alone.
func (w *World) rebase(event any, sent tick.Moment) any {
	if sent == (tick.Moment{}) || sent.Instance == w.instance {
		return event
	}
	shift := w.Now() - sent.Now
	return w.game.Rewrite(rules.Event, event, func(of *schema.Type, n int64) int64 {
		if of.Kind != schema.Time {
			return n
		}
		return shiftTime(n, shift)
	})
}
