package replicate

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
)

const (
	// A worker is worth waking only for at least this many viewers, or this many changes.
	viewersPerWorker = 128
	changesPerWorker = 512
	// divideTicks is how often a world's viewers are divided among its senders afresh.
	divideTicks = 64
)

// Workers lends a stream more processors.
type Workers interface {
	// Workers returns how many parts can run at once.
	Workers() int
	// Parallel calls do for each part, in any order or at once, and returns when all have returned.
	Parallel(parts int, do func(part int))
}

// sharedWork is how a large world is divided among workers.
//
// Each sender serves the viewers in one strip of the world. Few cells are then seen from two strips,
// so few are encoded twice. A client gets the same bytes whichever sender serves it.
type sharedWork struct {
	workers Workers
	count   int // The result of workers.Workers, or 0 if there are none.

	senders   []*sender // It is empty unless there are viewers enough for two.
	dividedAt uint64    // The tick at which the strips were last worked out.
	regroup   bool      // Viewers have come or gone since the senders' lists were made.
	entries   int       // It counts the viewers that have entered.

	batches []*changeBatch
}

// ShareWork lets the stream use several workers whenever its world is large enough to gain by that.
// It is called before the first Apply.
func (s *Stream) ShareWork(workers Workers) {
	s.shared.workers = workers
	s.shared.count = workers.Workers()
}

// enter gives new viewers to each sender in turn, until the strips are next worked out.
func (w *sharedWork) enter(v *viewer) {
	v.sender = w.entries % max(len(w.senders), 1)
	w.entries++
	w.regroup = true
}

func (s *Stream) applyChanges(changes []tick.Change) {
	w := &s.shared
	parts := min(w.count, len(changes)/changesPerWorker)
	if parts < 2 {
		s.cells.apply(changes)
		return
	}
	for len(w.batches) < parts {
		w.batches = append(w.batches, &changeBatch{})
	}
	s.cells.applyInParts(changes, w.batches[:parts], w.workers)
}

// beginFrame gives each viewer to a sender, and readies the senders for the newest tick.
func (s *Stream) beginFrame() {
	w := &s.shared
	if w.count > 1 && (w.dividedAt == 0 || s.tick-w.dividedAt >= divideTicks) {
		s.divideViewers()
	}
	s.sender.viewers = s.viewers
	s.sender.chunks.begin(s.tick, len(s.cells.heads))
	if w.regroup && len(w.senders) > 0 {
		for _, sender := range w.senders {
			sender.viewers = emptied(sender.viewers)
		}
		for _, v := range s.viewers {
			sender := w.senders[v.sender]
			sender.viewers = append(sender.viewers, v)
		}
	}
	w.regroup = false
	for _, sender := range w.senders {
		sender.chunks.begin(s.tick, len(s.cells.heads))
	}
}

// divideViewers chooses the number of senders, and cuts the world into that many strips with equal
// numbers of viewers.
func (s *Stream) divideViewers() {
	w := &s.shared
	w.dividedAt = s.tick
	w.regroup = true
	count := min(w.count, len(s.viewers)/viewersPerWorker)
	if count < 2 {
		count = 0
	}
	if count != len(w.senders) {
		s.sender.skipped = s.TakeSkipped()
		w.senders = make([]*sender, count)
		for i := range w.senders {
			w.senders[i] = &sender{layout: s.layout, cells: &s.cells}
			w.senders[i].chunks.codec = s.sender.chunks.codec
		}
	}
	if count == 0 {
		return
	}
	westToEast := slices.Clone(s.viewers)
	slices.SortFunc(westToEast, func(a, b *viewer) int {
		return cmp.Or(cmp.Compare(a.view.Place.X, b.view.Place.X), cmp.Compare(a.seat, b.seat))
	})
	for i, v := range westToEast {
		v.sender = i * count / len(westToEast)
	}
}
