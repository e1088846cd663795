package world

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file is the one way into game code. Each run of a system or a handler happens whole or not at all.

// subject is what a run of game code is about. It gives the rest of a tick.Call.
type subject struct {
	player string
	entity ecs.ID
	timer  int64
	detail string
}

// running is the game code that is running, or zero.
type running struct {
	call    *tick.Call
	strict  bool   // A mistake fails the call, and is not only reported.
	mistake *fault // The first, if it is strict.
}

// currentCall is zero if no game code is running.
func (w *World) currentCall() tick.Call {
	if w.running.call == nil {
		return tick.Call{}
	}
	return *w.running.call
}

// fault is the error of a call that panicked, made a mistake or is blocked. Its text is fit for players.
type fault struct {
	tick.Failure
	overLimit    bool   // The world had grown too large, so no entity is to blame.
	work         int    // How much the call had done, if it is overLimit.
	outer, inner ecs.ID // The entities at which its joins stood.
}

func (f *fault) Error() string { return "the server could not do that" }

// faultOf returns nil for no error, and for one that game code returned.
func faultOf(err error) *fault {
	f, _ := err.(*fault) //nolint:errorlint // The engine never wraps one, and game code never sees one.
	return f
}

func callFor(h *rules.Handler, about subject) *tick.Call {
	if about == (subject{}) {
		return h.PlainCall()
	}
	return &tick.Call{Code: h.Label(), Player: about.player, Entity: uint64(about.entity), Timer: about.timer, Detail: about.detail}
}

// runAll runs an occasion's handlers in order, until one fails. The caller undoes the earlier ones, if it is to.
func (w *World) runAll(at occasion, about subject, e ecs.ID, value any) error {
	for _, h := range w.handlers(at) {
		if err := w.run(h, about, e, value); err != nil {
			return err
		}
	}
	return nil
}

// runEach runs all of an occasion's handlers, for what goes ahead whether or not they fail.
func (w *World) runEach(at occasion, about subject, e ecs.ID, value any) {
	for _, h := range w.handlers(at) {
		w.report(w.run(h, about, e, value), "the handler was undone")
	}
}

// run runs a handler, and undoes it if it fails. The error is the handler's own, or a *fault that the caller reports.
func (w *World) run(h *rules.Handler, about subject, e ecs.ID, value any) error {
	call := callFor(h, about)
	if blocked := w.blocked(call); blocked != nil {
		return blocked
	}
	w.table.StartVisits(nil)
	err := w.attempt(h, running{call: call, strict: true}, e, value)
	w.config.Probe("", nil)
	if f := faultOf(err); f != nil && about.player != "" {
		w.rest(f)
	}
	return err
}

func (w *World) attempt(h *rules.Handler, code running, e ecs.ID, value any) error {
	w.table.StopIfHalted()
	start := w.setSavepoint()
	w.running = code
	w.config.Probe(h.Name(), code.call)
	err := w.contain(h, e, value)
	if code.strict && keeps(err) {
		w.checkPositions(start.table)
	}
	if mistake := w.running.mistake; mistake != nil && faultOf(err) == nil {
		err = mistake
	}
	if f := faultOf(err); f != nil && f.overLimit {
		f.work = w.workSince(&start) + chainWork*w.chainLength()
	}
	w.running = running{}
	w.table.ExpirePointers()
	w.conclude(&start, err)
	return err
}

// contain turns a panic into a fault. It lets one go on in a world that has been halted, which is how that stops.
func (w *World) contain(h *rules.Handler, e ecs.ID, value any) (err error) {
	defer func() {
		if w.table.Halted() {
			return
		}
		if cause := recover(); cause != nil {
			f := w.newFault(tick.Panic, "%v", cause)
			_, f.overLimit = cause.(ecs.LimitError)
			f.outer, f.inner = w.table.Visiting()
			err = f
		}
	}()
	return settled(w.invoke(h, e, value))
}

// settled returns an error like a handler's that runs no more game code. Even a handler's Error method can panic.
func settled(err error) error {
	if err == nil {
		return nil
	}
	plain := errors.New(cmp.Or(err.Error(), "refused")) // An empty text would read as success.
	if keeps(err) {
		return KeptError{plain}
	}
	return plain
}

// maxFailureText is the most characters that are kept of a panic's value or a mistake.
const maxFailureText = 500

// newFault notes the stack, less its own frame and its caller's.
func (w *World) newFault(kind tick.FailureKind, format string, args ...any) *fault {
	f := &fault{Failure: tick.Failure{Kind: kind, Text: fmt.Sprintf("%.*s", maxFailureText, fmt.Sprintf(format, args...))}}
	f.Call = w.currentCall()
	if w.running.call != nil || kind == tick.Panic {
		stack := make([]uintptr, 48)
		f.Stack = stack[:runtime.Callers(3, stack)]
	}
	return f
}

// start runs OnStart. A panic in it is not contained, since a world that lacks its start must not open.
func (w *World) start() {
	for _, h := range w.handlers(occasion{trigger: rules.OnStart}) {
		if blocked := w.blocked(h.PlainCall()); blocked != nil {
			w.config.Probe(h.Name(), h.PlainCall())
			panic("it is blocked until an operator reopens the world, since " + blocked.Text)
		}
		w.running = running{call: h.PlainCall()}
		w.config.Probe(h.Name(), h.PlainCall())
		_ = w.invoke(h, 0, nil)
		w.config.Probe("", nil)
		w.running = running{}
		w.table.ExpirePointers()
	}
}

// IsStart reports whether a call, which may be nil, is of OnStart.
func IsStart(call *tick.Call) bool {
	return call != nil && strings.HasPrefix(call.Code, string(rules.OnStart))
}

// Halt makes the tick in progress panic at its next call of the engine, and every later one at once. Any goroutine may
// call it.
func (w *World) Halt() { w.table.Halt() }

// HaltedIn returns the call in which a halted world stopped, with the entity that it was visiting if it was a system.
// It is zero if no game code was running.
func (w *World) HaltedIn() tick.Call {
	call := w.currentCall()
	if outer, inner := w.table.Visiting(); !w.running.strict && outer == inner {
		w.blame(&call, outer)
	}
	return call
}

// blame names an entity in a call, by its player if it is one's.
func (w *World) blame(call *tick.Call, e ecs.ID) {
	call.Player = w.PlayerID(e)
	if call.Player == "" {
		call.Entity = uint64(e)
	}
}

// Adapter calls one function of the game. What e and value are depends on the trigger.
type Adapter func(w *World, e ecs.ID, value any) error

// Handle makes a handler of the game's function fn, which adapter calls. A system has no trigger.
func Handle(trigger rules.Trigger, goType reflect.Type, fn any, adapter Adapter) rules.Handler {
	return rules.NewHandler(trigger, goType, fn, adapter)
}

// occasion is a trigger with the type that it is for, if it has one.
type occasion struct {
	trigger rules.Trigger
	goType  reflect.Type
}

func (w *World) handlers(at occasion) []*rules.Handler {
	return w.config.Kind.Handlers(at.trigger, at.goType)
}
