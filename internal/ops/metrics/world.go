package metrics

import (
	"slices"
	"sync/atomic"
	"time"
)

// WorldMeter counts for one world. Only the goroutine that is running the world may use it, except
// that anyone may call Recent.
type WorldMeter struct {
	unpublished tally // What has been counted since the last Publish.
	kind        *Kind
	next        int // The index in kind.Code of the code that is likely to run next.
	totals      Totals
	published   []time.Duration // The part of totals.Spent that has been added to the kind.

	mean, worst, entities atomic.Int64 // The values that Recent returns.
}

type tally struct {
	ticks, late, acts int
	sum, worst, lost  time.Duration
	// A histogram of tick times. A second has at most 120 ticks.
	counts [len(Bounds) + 1]uint8
}

// Totals is where a world's time has gone since it started.
type Totals struct {
	Ticks int64
	Busy  time.Duration
	Spent []time.Duration // The time spent in each entry of Kind.Code.
}

// NewWorld makes the meter of a world of the kind.
func (k *Kind) NewWorld() *WorldMeter {
	return &WorldMeter{
		kind:      k,
		totals:    Totals{Spent: make([]time.Duration, len(k.Code))},
		published: make([]time.Duration, len(k.Code)),
	}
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
	s := &w.unpublished
	s.ticks++
	s.counts[bucket(took)]++
	s.acts += acts
	s.sum += took
	s.worst = max(s.worst, took)
	return s.ticks >= w.kind.TickRate || s.sum >= time.Second
}

// Late counts a tick that ended after the next was due, and the time that was given up for it.
func (w *WorldMeter) Late(lost time.Duration) {
	w.unpublished.late++
	w.unpublished.lost += lost
}

// Publish adds the counts since the last call to the kind's counters, and updates what Recent
// returns.
func (w *WorldMeter) Publish(entities int) {
	s, k := &w.unpublished, w.kind
	if s.ticks == 0 {
		return
	}
	for i, count := range s.counts {
		if count > 0 {
			k.Ticks.Counts[i].Add(uint64(count))
		}
	}
	for i, spent := range w.totals.Spent {
		add(&k.Spent[i], int64(spent-w.published[i]))
	}
	copy(w.published, w.totals.Spent)
	add(&k.Ticks.Sum, int64(s.sum))
	add(&k.Late, int64(s.late))
	add(&k.Lost, int64(s.lost))
	add(&k.Acts, int64(s.acts))
	w.mean.Store(int64(s.sum) / int64(s.ticks))
	w.worst.Store(int64(s.worst))
	w.entities.Store(int64(entities))
	w.totals.Ticks += int64(s.ticks)
	w.totals.Busy += s.sum
	*s = tally{}
}

// add skips an addition of zero, because writing to a counter that other cores share is slow.
func add(to *atomic.Int64, n int64) {
	if n != 0 {
		to.Add(n)
	}
}

// Totals returns a copy of the totals, including the ticks that have not been published.
func (w *WorldMeter) Totals() Totals {
	return Totals{
		Ticks: w.totals.Ticks + int64(w.unpublished.ticks),
		Busy:  w.totals.Busy + w.unpublished.sum,
		Spent: slices.Clone(w.totals.Spent),
	}
}

// Recent returns the mean and the longest tick, and the number of entities, of the last second in
// which the world ticked.
func (w *WorldMeter) Recent() (mean, worst time.Duration, entities int) {
	return time.Duration(w.mean.Load()), time.Duration(w.worst.Load()), int(w.entities.Load())
}
