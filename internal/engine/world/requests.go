package world

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// ErrTimeout is sim.ErrTimeout.
var ErrTimeout = errors.New("no reply came in time")

// Exchange is a request with what came of it. Both are pointers. An OnRequest handler fills in Reply.
type Exchange struct {
	Request, Reply any
	Err            error
}

// Request sends an event, given by pointer, that wants a reply. While it waits it is a timer, so it is saved, dies
// with its entity and can be cancelled, and it times out even after a restore.
func (w *World) Request(to tick.WorldID, e ecs.ID, timeout time.Duration, event any) int64 {
	if to != (tick.WorldID{}) {
		w.game.MustType(rules.Event, reflect.TypeOf(event).Elem())
		if err := w.game.CheckPortable(event); err != nil {
			w.Mistake("a request was not sent: %v", err)
			return 0
		}
	}
	millis := max(1, timeout.Milliseconds())
	id := w.setTimer(rules.OnReply, &timer{entity: e, dated: true, due: w.date + millis, value: event})
	if id != 0 {
		w.out.Requests = append(w.out.Requests, tick.Request{ID: id, To: to, Timeout: millis, Event: event})
	}
	return id
}

func (w *World) hearReply(reply tick.Reply) {
	t := w.timers.byID[reply.ID]
	if t == nil {
		return // it came too late
	}
	w.Cancel(reply.ID)
	outcome := w.taskOf(ReplySort, t)
	switch {
	case reply.TimedOut:
		outcome.replyError = ErrTimeout.Error()
	case reply.Event == nil:
		outcome.replyError = reply.Error
	default:
		outcome.reply = reply.Event
	}
	w.perform(&outcome)
}

// argumentFor returns the value that a handler of the task's sort takes.
func (t *task) argumentFor(h *rules.Handler) any {
	if t.sort != ReplySort {
		return t.event
	}
	exchange := &Exchange{Request: t.event}
	switch {
	case t.replyError == ErrTimeout.Error():
		exchange.Err = ErrTimeout
	case t.reply == nil:
		exchange.Err = errors.New(t.replyError)
	case reflect.TypeOf(t.reply).Elem() != h.Reply():
		exchange.Err = fmt.Errorf("the reply is a %v, and %s takes a %v", reflect.TypeOf(t.reply).Elem(), h.Name(), h.Reply())
	default:
		exchange.Reply = t.reply
	}
	return exchange
}

func (w *World) answer(request tick.Request) {
	reply, exchange := tick.Reply{ID: request.ID}, &Exchange{Request: request.Event}
	at := occasion{rules.OnRequest, reflect.TypeOf(request.Event).Elem()}
	err := w.atomically(func() error {
		if err := w.runAll(at, subject{}, 0, exchange); err != nil || exchange.Reply == nil {
			return err
		}
		if err := w.game.CheckPortable(exchange.Reply); err != nil {
			f := w.newFault(tick.Mistake, "a reply was not sent: %v", err)
			f.Code = w.handlers(at)[0].Label()
			return f
		}
		return nil
	})
	if err != nil {
		w.report(err, "the request was undone and refused")
		reply.Error = err.Error()
	} else {
		reply.Event = exchange.Reply
	}
	w.out.Replies = append(w.out.Replies, reply)
}
