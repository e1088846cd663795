package orrerytest

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/sim"
)

// answerer takes and returns pointers.
type answerer func(from sim.WorldID, request any) (any, error)

// request is one that has no reply yet.
type request struct {
	tick.Request
	from     *room
	deadline time.Time
	to       *room // the world that has been asked, and the number by which it knows the request
	number   int64
	done     bool
}

// Answer has fn answer each [sim.Request] of type T, as orrery.Answer does for a server, in time for the world's next
// tick. Until there is such a function a request waits, so that a test can answer it late or let it time out.
func Answer[T, R any](g *Game, fn func(ctx context.Context, world sim.WorldID, request T) (R, error)) {
	g.t.Helper()
	g.must(errors.Join(g.rules.Declares(rules.Event, reflect.TypeFor[T]()), g.rules.Declares(rules.Event, reflect.TypeFor[R]())))
	g.answerers[reflect.TypeFor[T]()] = func(from sim.WorldID, request any) (any, error) {
		reply, err := fn(context.Background(), from, *request.(*T))
		return &reply, err
	}
}

// noteRequests takes a tick's requests and replies.
func (g *Game) noteRequests(r *room, out *tick.Out) {
	for _, reply := range out.Replies {
		for _, q := range g.requests {
			if q.to == r && q.number == reply.ID {
				q.reply(reply)
			}
		}
	}
	for _, asked := range out.Requests {
		q := &request{Request: asked, from: r, deadline: r.clock.after(-1).Add(time.Duration(asked.Timeout) * time.Millisecond)}
		g.requests = append(g.requests, q)
		if q.To != (tick.WorldID{}) {
			g.ask(q)
		}
	}
}

func (g *Game) ask(q *request) {
	kind, err := g.rules.CheckRequest(q.To, q.Event)
	if err != nil {
		q.fail(err.Error())
		return
	}
	w, refusal := g.directory.Reach(tick.WorldID{Kind: kind.Name, Key: q.To.Key})
	if refusal != nil {
		q.fail(refusal.Reason)
		return
	}
	g.asked++
	q.to, q.number = roomOf(w), g.asked
	asked := tick.Request{ID: q.number, Event: q.Event}
	w.Inbox.Send(func(in *tick.In) { in.Requests = append(in.Requests, asked) })
}

func (g *Game) serveRequests() {
	for _, q := range g.requests {
		switch answer := g.answerers[reflect.TypeOf(q.Event).Elem()]; {
		case q.done:
		case !g.now().Before(q.deadline):
			q.reply(tick.Reply{TimedOut: true})
		case q.to != nil && q.to.ended:
			q.fail(q.to.id().String() + " ended before it answered")
		case q.to == nil && answer != nil:
			if event, err := answer(q.from.id(), q.Event); err != nil {
				q.reply(tick.Reply{Error: cmp.Or(err.Error(), "refused"), TimedOut: errors.Is(err, context.DeadlineExceeded)})
			} else {
				q.reply(tick.Reply{Event: event})
			}
		}
	}
	g.requests = slices.DeleteFunc(g.requests, func(q *request) bool { return q.done })
}

func (q *request) fail(reason string) { q.reply(tick.Reply{Error: reason}) }

func (q *request) reply(reply tick.Reply) {
	reply.ID, q.done = q.ID, true
	q.from.place.Inbox.Send(func(in *tick.In) { in.Replies = append(in.Replies, reply) })
}
