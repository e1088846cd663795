package metrics

import (
	"slices"
	"sync/atomic"
	"time"
)

// WorldMeter counts for one world. Whoever runs that world owns it, and anyone may call Recent.
type WorldMeter struct {
	second tally // since the last Publish
	kind   *Kind
	next   int // the piece of code that is likely to run next
	totals Totals
	told   []time.Duration // as much of totals.Spent as the kind has

	mean, worst, entities atomic.Int64
}

type tally struct {
	ticks, late, acts int
	sum, worst, lost  time.Duration
	counts            [len(Bounds) + 1]uint8 // a second has at most 120 ticks
}

// Totals is where a world's time has gone since it started.
type Totals struct {
	Ticks int64
	Busy  time.Duration
	Spent []time.Duration // as Kind.Code
}

// NewWorld makes the meter of a world of the kind.
func (k *Kind) NewWorld() *WorldMeter {
	return &WorldMeter{kind: k, totals: Totals{Spent: make([]time.Duration, len(k.Code))}, told: make([]time.Duration, len(k.Code))}
}

// Ran counts a run of a system or a handler.
func (w *WorldMeter) Ran(name string, took time.Duration) {
	i := w.next
	if code := w.kind.Code; i >= len(code) || code[i] != name {
		i = slices.Index(code, name)
		if i < 0 {
			return
		}
	}
	w.totals.Spent[i] += took
	w.next = i + 1
}

// Ticked counts a tick, and reports whether it is time to Publish.
func (w *WorldMeter) Ticked(took time.Duration, acts int) (due bool) {
	s := &w.second
	s.ticks++
	s.counts[bucket(took)]++
	s.acts, s.sum, s.worst = s.acts+acts, s.sum+took, max(s.worst, took)
	return s.ticks >= w.kind.TickRate || s.sum >= time.Second
}

// Late counts a tick that ended after the next was due, and the time that was given up for it.
func (w *WorldMeter) Late(lost time.Duration) {
	w.second.late++
	w.second.lost += lost
}

// Publish adds what has been counted to the kind's, and makes it what Recent returns.
func (w *WorldMeter) Publish(entities int) {
	s, k := &w.second, w.kind
	if s.ticks == 0 {
		return
	}
	for i, count := range s.counts {
		if count > 0 {
			k.Ticks.Counts[i].Add(uint64(count))
		}
	}
	for i, spent := range w.totals.Spent {
		add(&k.Spent[i], int64(spent-w.told[i]))
	}
	copy(w.told, w.totals.Spent)
	add(&k.Ticks.Sum, int64(s.sum))
	add(&k.Late, int64(s.late))
	add(&k.Lost, int64(s.lost))
	add(&k.Acts, int64(s.acts))
	w.mean.Store(int64(s.sum) / int64(s.ticks))
	w.worst.Store(int64(s.worst))
	w.entities.Store(int64(entities))
	w.totals.Ticks, w.totals.Busy, *s = w.totals.Ticks+int64(s.ticks), w.totals.Busy+s.sum, tally{}
}

// add leaves a counter that other cores share alone, if it can.
func add(to *atomic.Int64, n int64) {
	if n != 0 {
		to.Add(n)
	}
}

// Totals returns a copy that is up to the last tick.
func (w *WorldMeter) Totals() Totals {
	return Totals{w.totals.Ticks + int64(w.second.ticks), w.totals.Busy + w.second.sum, slices.Clone(w.totals.Spent)}
}

// Recent is about the last second in which the world ticked.
func (w *WorldMeter) Recent() (mean, worst time.Duration, entities int) {
	return time.Duration(w.mean.Load()), time.Duration(w.worst.Load()), int(w.entities.Load())
}
