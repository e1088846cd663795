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

// Exchange is a request together with its outcome. Request and Reply are pointers. An OnRequest
// handler fills in Reply, and an OnReply handler is given either Reply or Err.
type Exchange struct {
	Request, Reply any
	Err            error
}

// Request sends an event, given by pointer, that wants a reply. The zero WorldID stands for the server.
//
// A pending request is a timer, whose id this returns. So it is saved, dies with its entity, can be
// cancelled, and times out even after a restart.
func (w *World) Request(to tick.WorldID, e ecs.ID, timeout time.Duration, event any) int64 {
	if to != (tick.WorldID{}) {
		w.game.TypeOf(rules.Event, event) // This panics if the type is not declared.
		if err := w.game.CheckPortable(event); err != nil {
			w.Mistake("a request was not sent: %v", err)
			return 0
		}
	}
	millis := max(1, timeout.Milliseconds())
	id := w.setTimer(rules.OnReply, &timer{entity: e, dated: true, due: w.date + millis, value: event})
	if id != 0 {
		request := tick.Request{ID: id, To: to, Timeout: millis, Event: event, Sent: w.momentFor(event)}
		w.out.Requests = append(w.out.Requests, request)
	}
	return id
}

// handleReply runs OnReply for a request that this world made.
func (w *World) handleReply(reply tick.Reply) {
	pending := w.timers.byID[reply.ID]
	if pending == nil {
		return // The request has timed out, or been cancelled.
	}
	w.Cancel(reply.ID)
	t := w.taskOf(ReplySort, pending)
	switch {
	case reply.TimedOut:
		t.replyError = ErrTimeout.Error()
	case reply.Event == nil:
		t.replyError = reply.Error
	default:
		t.reply = w.rebase(reply.Event, reply.Sent)
	}
	w.runTask(&t)
}

// exchangeFor turns a reply's task into what an OnReply handler is given.
func (t *task) exchangeFor(h *rules.Handler) *Exchange {
	exchange := &Exchange{Request: t.event}
	switch {
	case t.replyError == ErrTimeout.Error():
		exchange.Err = ErrTimeout
	case t.reply == nil:
		exchange.Err = errors.New(t.replyError)
	case reflect.TypeOf(t.reply).Elem() != h.Reply():
		exchange.Err = fmt.Errorf("the reply is a %v, and %s takes a %v",
			reflect.TypeOf(t.reply).Elem(), h.Name(), h.Reply())
	default:
		exchange.Reply = t.reply
	}
	return exchange
}

// handleRequest runs OnRequest for a request from outside, and queues the reply.
func (w *World) handleRequest(request tick.Request) {
	handlers := w.handlers(rules.OnRequest, reflect.TypeOf(request.Event).Elem())
	exchange := &Exchange{Request: w.rebase(request.Event, request.Sent)}
	err := w.atomically(func() error {
		err := w.runAll(handlers, subject{}, 0, exchange)
		if err != nil || exchange.Reply == nil {
			return err
		}
		if err := w.game.CheckPortable(exchange.Reply); err != nil {
			f := w.newFault(tick.Mistake, "a reply was not sent: %v", err)
			f.Code = handlers[0].Label()
			return f
		}
		return nil
	})
	reply := tick.Reply{ID: request.ID}
	if err != nil {
		w.report(err, "the request was undone and refused")
		reply.Error = err.Error()
	} else if exchange.Reply != nil {
		reply.Event = exchange.Reply
		reply.Sent = w.momentFor(reply.Event)
	}
	w.out.Replies = append(w.out.Replies, reply)
}
