package world

import (
	"reflect"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
)

// task is an event for handlers that have nobody to return an error to: a timer's event, an emitted
// event, a plain post or a reply. If a handler fails, the task is quarantined for that handler.
type task struct {
	sort  Sort
	about subject
	owner ecs.ID // owner is the entity that the handler is given, or 0.
	event any    // event is a pointer. In a task for a reply, it is the request.
	timer int64  // timer is the id by which the game knows a timer, and can cancel it even in quarantine.

	// A task for a reply has one of these.
	reply      any
	replyError string
}

// triggers says which handlers each sort of task goes to.
var triggers = map[Sort]rules.Trigger{
	TimerSort: rules.OnTimer,
	EventSort: rules.OnEvent,
	PostSort:  rules.OnPost,
	ReplySort: rules.OnReply,
}

func (w *World) handlersOf(t *task) []*rules.Handler {
	return w.handlers(triggers[t.sort], reflect.TypeOf(t.event).Elem())
}

// runTask gives a task to each of its handlers.
func (w *World) runTask(t *task) {
	for _, h := range w.handlersOf(t) {
		_ = w.runTaskWith(h, t) // The fault has been reported.
	}
}

// runTaskWith gives a task to one handler. If that fails, it quarantines the task and returns the fault.
func (w *World) runTaskWith(h *rules.Handler, t *task) *fault {
	value := t.event
	if t.sort == ReplySort {
		value = t.exchangeFor(h)
	}
	f := faultOf(w.run(h, t.about, t.owner, value))
	if f != nil {
		w.quarantineTask(t, f)
	}
	return f
}

// quarantineTask reports a fault, and keeps the task for the handler that failed on it.
func (w *World) quarantineTask(t *task, f *fault) {
	if t.owner != 0 && !w.isAlive(t.owner) {
		w.report(f, "the handler was undone, and its entity has been destroyed")
		return
	}
	if w.quarantine.isFull(t.owner, &f.Call) {
		w.report(f, "the handler was undone, and its "+string(t.sort)+" dropped, since its quarantine is full")
		return
	}
	item := &Quarantined{Sort: t.sort, Call: f.Call, Reason: f.Text, ReplyError: t.replyError}
	if t.owner != 0 {
		item.Call.Player = "" // The entity may change hands, and outlive the player: see callOf.
	}
	item.Event = w.keepForever(t.timer, t.owner, t.event)
	if t.reply != nil {
		item.Reply = w.keepForever(0, t.owner, t.reply)
	}
	w.addItem(t.owner, item)
	w.report(f, "the handler was undone, and its "+string(t.sort)+" quarantined")
}
