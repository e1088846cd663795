package world

import (
	"fmt"
	"math"
	"runtime"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/space"
)

const (
	// maxFailures is how many failures of one kind a tick reports for one system or handler. The
	// rest are only counted.
	maxFailures = 8
	// maxFailureText is the most characters that are kept of a panic's value or a mistake.
	maxFailureText = 500
)

// fault is the error of a call that panicked, made a mistake or is blocked. Its Error text gives no
// details, so that it is safe to show to players.
type fault struct {
	tick.Failure
	// overLimit says that the call made the world too large, so no entity is to blame.
	overLimit bool
	// work measures how much an overLimit call had done.
	work int
	// outer and inner are the entities that the call's outermost and innermost joins were visiting.
	outer, inner ecs.ID
}

func (f *fault) Error() string { return "the server could not do that" }

// faultOf returns err if it is a fault. It returns nil for an error that game code returned.
func faultOf(err error) *fault {
	f, _ := err.(*fault) //nolint:errorlint // The engine never wraps a fault, and game code never sees one.
	return f
}

// newFault makes a fault of the running call. Its stack starts at the caller of newFault's caller.
func (w *World) newFault(kind tick.FailureKind, format string, args ...any) *fault {
	text := fmt.Sprintf("%.*s", maxFailureText, fmt.Sprintf(format, args...))
	f := &fault{Failure: tick.Failure{Call: w.currentCall(), Kind: kind, Text: text}}
	if w.running.call != nil || kind == tick.Panic {
		stack := make([]uintptr, 48)
		f.Stack = stack[:runtime.Callers(3, stack)]
	}
	return f
}

// report adds err to the tick's failures, if it is a fault. The outcome says what was done about it.
func (w *World) report(err error, outcome string) {
	f := faultOf(err)
	if f != nil && !w.countAsRepeat(f.Code, f.Kind) {
		f.Outcome = outcome
		w.out.Failures = append(w.out.Failures, f.Failure)
	}
}

// countAsRepeat reports whether the tick already has maxFailures like this one. If so, it counts
// this one as a repeat of the last.
func (w *World) countAsRepeat(code string, kind tick.FailureKind) bool {
	count := 0
	for i := range w.out.Failures {
		earlier := &w.out.Failures[i]
		if earlier.Code != code || earlier.Kind != kind {
			continue
		}
		count++
		if count == maxFailures {
			earlier.Repeats++
			return true
		}
	}
	return false
}

// Mistake notes a call of the engine that could not be carried out. The game code runs on to its
// end. A handler is then undone, but for a system or OnStart the mistake is only reported.
func (w *World) Mistake(format string, args ...any) {
	switch {
	case !w.running.strict:
		w.warn("that call did nothing", format, args...)
	case w.running.mistake == nil:
		w.running.mistake = w.newFault(tick.Mistake, format, args...)
	}
}

// warn reports a mistake that undoes nothing. For a repeat it skips the cost of the text and the stack.
func (w *World) warn(outcome, format string, args ...any) {
	if !w.countAsRepeat(w.currentCall().Code, tick.Mistake) {
		w.report(w.newFault(tick.Mistake, format, args...), outcome)
	}
}

// Advise warns of something that is a mistake only in some games. It undoes nothing and fails no
// test.
func (w *World) Advise(outcome, format string, args ...any) {
	f := w.newFault(tick.Mistake, format, args...)
	f.Advisory = true
	w.report(f, outcome)
}

// keyPanicked reports a panic in an index's key function. It does not blame the running call,
// because the code that reads an index is seldom the code that wrote the value.
func (w *World) keyPanicked(e ecs.ID, cause any) {
	f := w.newFault(tick.Panic, "%v", cause)
	f.Call = tick.Call{Code: "IndexBy"}
	w.blame(&f.Call, e)
	w.report(f, "the entity is left out of the index until its component changes")
}

// checkPositions notes a mistake if a position that was written since a savepoint is not finite.
func (w *World) checkPositions(since ecs.Savepoint) {
	positions := w.Positions()
	for slot := range positions.Written(since) {
		at := *(*space.Vec)(positions.At(slot))
		finite := math.Abs(at.X) <= math.MaxFloat64 && math.Abs(at.Y) <= math.MaxFloat64
		if !finite && positions.Present().Has(slot) {
			w.Mistake("entity %d was given the position %v, which is not finite; was something divided by zero?",
				w.table.ID(slot), at)
		}
	}
}

const unsendableAdvice = "which is NaN, infinite or too large for clients; " +
	"use an int64 for a whole number beyond ±10^15"

// reportUnsendable warns of a component with a number that the protocol cannot carry.
func (w *World) reportUnsendable(t *rules.Type, slot ecs.Slot) {
	w.warn("clients are shown another value",
		"the %s of entity %d has a number %s", t.Name, w.table.ID(slot), unsendableAdvice)
}
