package world

import (
	"math"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/space"
)

// maxFailures is how many failures of one kind a tick reports for one system or handler. The rest are only counted.
const maxFailures = 8

// report hands over a call's failure, if err is one, with what was done about it.
func (w *World) report(err error, outcome string) {
	f := faultOf(err)
	if f != nil && !w.countRepeat(f.Code, f.Kind) {
		f.Outcome = outcome
		w.out.Failures = append(w.out.Failures, f.Failure)
	}
}

// countRepeat counts a failure and reports true, if the tick has reported its most of the like.
func (w *World) countRepeat(code string, kind tick.FailureKind) bool {
	count := 0
	for i := range w.out.Failures {
		if earlier := &w.out.Failures[i]; earlier.Code == code && earlier.Kind == kind {
			count++
			if count == maxFailures {
				earlier.Repeats++
				return true
			}
		}
	}
	return false
}

// Mistake notes a call of the engine that could not be carried out. The game code goes on to its end. A handler is
// then undone, and anything else only reported.
func (w *World) Mistake(format string, args ...any) {
	switch {
	case !w.running.strict:
		w.warn("that call did nothing", format, args...)
	case w.running.mistake == nil:
		w.running.mistake = w.newFault(tick.Mistake, format, args...)
	}
}

// warn reports a mistake that undoes nothing. A flood of them costs no text and no stack.
func (w *World) warn(outcome, format string, args ...any) {
	if !w.countRepeat(w.currentCall().Code, tick.Mistake) {
		w.report(w.newFault(tick.Mistake, format, args...), outcome)
	}
}

// keyPanicked blames no call, since the one that asks an index is seldom the one that wrote the value.
func (w *World) keyPanicked(e ecs.ID, cause any) {
	f := w.newFault(tick.Panic, "%v", cause)
	f.Call = tick.Call{Code: "IndexBy"}
	w.blame(&f.Call, e)
	w.report(f, "the entity is left out of the index until its component changes")
}

// checkPositions takes it for a mistake if a position that was written since a savepoint is not finite.
func (w *World) checkPositions(since ecs.Savepoint) {
	positions := w.columns[positionColumn]
	for slot := range positions.Written(since) {
		at := *(*space.Vec)(positions.At(slot))
		if finite := math.Abs(at.X) <= math.MaxFloat64 && math.Abs(at.Y) <= math.MaxFloat64; !finite && positions.Present().Has(slot) {
			w.Mistake("entity %d was given the position %v, which is not finite; was something divided by zero?", w.table.ID(slot), at)
		}
	}
}

const unsendableAdvice = "which is NaN, infinite or too large for clients; use an int64 for a whole number beyond ±10^15"

// reportUnsendable is told of a value that clients are shown wrongly.
func (w *World) reportUnsendable(d *rules.Type, slot ecs.Slot) {
	w.warn("clients are shown another value", "the %s of entity %d has a number %s", d.Name, w.table.ID(slot), unsendableAdvice)
}
