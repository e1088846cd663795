package world

import (
	"cmp"
	"errors"
	"reflect"
	"strings"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file is the one way into game code. Each run of a system or a handler happens whole or not at all.

// Adapter calls one function of the game. What e and value are depends on the trigger.
type Adapter func(w *World, e ecs.ID, value any) error

// Handle makes a handler of the game's function fn, which adapter calls. A system has no trigger.
func Handle(trigger rules.Trigger, goType reflect.Type, fn any, adapter Adapter) rules.Handler {
	return rules.NewHandler(trigger, goType, fn, adapter)
}

// handlers returns the world's handlers for a trigger. goType is nil if the trigger has no command or event.
func (w *World) handlers(trigger rules.Trigger, goType reflect.Type) []*rules.Handler {
	return w.config.Kind.Handlers(trigger, goType)
}

// subject is what a run of a handler is about. With the handler's label it makes a tick.Call.
type subject struct {
	player string
	entity ecs.ID
	timer  int64
	detail string
}

func (s subject) callOf(h *rules.Handler) *tick.Call {
	if s == (subject{}) {
		return h.PlainCall()
	}
	return &tick.Call{Code: h.Label(), Player: s.player, Entity: uint64(s.entity), Timer: s.timer, Detail: s.detail}
}

// runningCode describes the game code that is running. It is zero if none is.
type runningCode struct {
	call *tick.Call
	// strict says that a mistake fails the call. It is set for handlers. In a system or in OnStart,
	// a mistake is only reported.
	strict bool
	// mistake is the first mistake of a strict call.
	mistake *fault
	players playerList
}

// currentCall returns the call that is running, or zero.
func (w *World) currentCall() tick.Call {
	if w.running.call == nil {
		return tick.Call{}
	}
	return *w.running.call
}

// runAll runs handlers in order until one fails, and undoes only that one. To undo the earlier ones
// too, call it inside atomically.
func (w *World) runAll(handlers []*rules.Handler, about subject, e ecs.ID, value any) error {
	for _, h := range handlers {
		if err := w.run(h, about, e, value); err != nil {
			return err
		}
	}
	return nil
}

// runEach runs every handler, and reports those that fail. It is for things that go ahead
// regardless, such as a leave.
func (w *World) runEach(handlers []*rules.Handler, about subject, e ecs.ID, value any) {
	for _, h := range handlers {
		w.report(w.run(h, about, e, value), "the handler was undone")
	}
}

// run runs a handler, and undoes it if it fails. The error is either the handler's own, or a *fault
// that the caller must report.
func (w *World) run(h *rules.Handler, about subject, e ecs.ID, value any) error {
	call := about.callOf(h)
	if blocked := w.checkBlocked(call); blocked != nil {
		return blocked
	}
	w.table.StartVisits(nil)
	err := w.attempt(h, runningCode{call: call, strict: true}, e, value)
	w.config.Probe("", nil)
	if f := faultOf(err); f != nil && about.player != "" {
		w.startCooldown(f)
	}
	return err
}

// attempt runs a handler or a system inside a savepoint, and rolls back if it fails.
func (w *World) attempt(h *rules.Handler, code runningCode, e ecs.ID, value any) error {
	w.table.StopIfHalted()
	start := w.openSavepoint()
	w.running = code
	w.config.Probe(h.Name(), code.call)
	err := w.invokeAndRecover(h, e, value)
	if code.strict && keepsChanges(err) {
		w.checkPositions(start.table)
	}
	if w.running.mistake != nil && faultOf(err) == nil {
		err = w.running.mistake
	}
	if f := faultOf(err); f != nil && f.overLimit {
		f.work = w.workSince(&start) + workPerChainedEvent*w.chainLength()
	}
	w.running = runningCode{}
	w.table.ExpirePointers()
	w.closeSavepoint(&start, err)
	return err
}

// invokeAndRecover turns a panic into a fault. In a world that has been halted it lets the panic
// go on, because that is how the tick stops.
func (w *World) invokeAndRecover(h *rules.Handler, e ecs.ID, value any) (err error) {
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
	return copyError(w.invoke(h, e, value))
}

// copyError copies a handler's error into one that runs no game code. Even an Error method can
// panic, so it must be called while a panic would still be recovered.
func copyError(err error) error {
	if err == nil {
		return nil
	}
	plain := errors.New(cmp.Or(err.Error(), "refused")) // An empty text would read as success.
	if keepsChanges(err) {
		return KeptError{plain}
	}
	return plain
}

// runOnStart does not recover from a panic, because a world that has missed its OnStart must not open.
func (w *World) runOnStart() {
	for _, h := range w.handlers(rules.OnStart, nil) {
		call := h.PlainCall()
		if blocked := w.checkBlocked(call); blocked != nil {
			w.config.Probe(h.Name(), call)
			panic("it is blocked until an operator reopens the world, since " + blocked.Text)
		}
		w.running = runningCode{call: call}
		w.config.Probe(h.Name(), call)
		_ = w.invoke(h, 0, nil) // OnStart cannot return an error.
		w.config.Probe("", nil)
		w.running = runningCode{}
		w.table.ExpirePointers()
	}
}

// IsStart reports whether a call is one of OnStart. The call may be nil.
func IsStart(call *tick.Call) bool {
	return call != nil && strings.HasPrefix(call.Code, string(rules.OnStart))
}

// Halt makes the tick in progress panic at its next call of the engine, and every later tick panic
// at once. Any goroutine may call it.
func (w *World) Halt() { w.table.Halt() }

// HaltedIn returns the call in which a halted world stopped, or zero if no game code was running.
// For a system, the call names the entity that it was visiting.
func (w *World) HaltedIn() tick.Call {
	call := w.currentCall()
	outer, inner := w.table.Visiting()
	if !w.running.strict && outer == inner {
		w.blame(&call, outer)
	}
	return call
}

// blame names an entity in a call. A player's entity is named by the player's id.
func (w *World) blame(call *tick.Call, e ecs.ID) {
	call.Player = w.PlayerID(e)
	if call.Player == "" {
		call.Entity = uint64(e)
	}
}
