package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	// maxRequests is how many of the worlds' requests may be worked on at once.
	maxRequests = 16_384
	// LongestRequest is the most time that a request gets, whatever time-out it asks for.
	LongestRequest = 5 * time.Minute
)

// serve sees that a world's request gets a reply, which follows the world if it moves. It never waits.
// If a shutdown comes first, the request stays pending in its world, and times out after the restart.
func (r *Router) serve(from *room.Room, request tick.Request) {
	reply := func(answer Answer, err error) {
		if !r.ShuttingDown() {
			sendReply(from, request.ID, answer, err)
		}
	}
	if r.serving.Add(1) > maxRequests {
		r.serving.Add(-1)
		reply(Answer{}, fmt.Errorf("the server is already working on %d requests", maxRequests))
		return
	}
	timeout := time.Duration(min(request.Timeout, LongestRequest.Milliseconds())) * time.Millisecond
	q := &question{
		ctx:      r.Serving,
		to:       request.To,
		event:    request.Event,
		sent:     request.Sent,
		deadline: r.Executor.Now().Add(timeout),
	}

	// The timer runs out whether or not an answerer heeds its context.
	cancelTimer := r.Executor.After(timeout, func() {
		reply(Answer{}, context.DeadlineExceeded)
		if !request.To.IsZero() && r.questions.withdraw(q) {
			r.serving.Add(-1)
		}
	})
	q.done = func(answer Answer, err error) {
		if cancelTimer() {
			reply(answer, err)
		}
		r.serving.Add(-1)
	}
	if request.To.IsZero() {
		r.Outside.Answer(from.Run.ID, request.Event, timeout, func(event any, err error) {
			q.done(Answer{Event: event}, err)
		})
	} else {
		r.ask(q)
	}
}

func sendReply(to *room.Room, id int64, answer Answer, err error) {
	reply := tick.Reply{ID: id, Event: answer.Event, Sent: answer.Sent}
	if err != nil {
		reply = tick.Reply{
			ID:       id,
			Error:    cmp.Or(err.Error(), "refused"),
			TimedOut: errors.Is(err, context.DeadlineExceeded),
		}
	}
	to.Reply(reply)
}

// IsServing reports whether any request of a world's is still being worked on.
func (r *Router) IsServing() bool { return r.serving.Load() > 0 }

// Ask has a world answer a request from outside. The event and the reply are pointers.
func (r *Router) Ask(ctx context.Context, to tick.WorldID, event any) (reply any, err error) {
	answer, err := r.AskFrom(ctx, to, event, tick.Moment{})
	return answer.Event, err
}

// AskFrom is Ask for a request that a world on another node has sent.
func (r *Router) AskFrom(ctx context.Context, to tick.WorldID, event any, sent tick.Moment) (reply Answer, err error) {
	answered := make(chan struct{})
	q := &question{ctx: ctx, to: to, event: event, sent: sent, deadline: r.Executor.Now().Add(LongestRequest)}
	q.done = func(answer Answer, failure error) {
		reply, err = answer, failure
		close(answered)
	}
	r.ask(q)
	select {
	case <-answered:
	case <-ctx.Done():
		if r.questions.withdraw(q) {
			return Answer{}, ctx.Err()
		}
		<-answered
	}
	return reply, err
}

// ask puts a question in its world's inbox.
func (r *Router) ask(q *question) {
	kind, err := r.Game.CheckRequest(q.to, q.event)
	if err := cmp.Or(err, q.ctx.Err()); err != nil {
		r.questions.finish(q, Answer{}, err)
		return
	}
	q.to.Kind = kind.Name
	err = r.offer(q.to, func(to *room.Room) bool {
		request := tick.Request{ID: r.questions.add(q, to), Event: q.event, Sent: q.sent}
		return to.Run.Inbox.Offer(func(in *tick.In) { in.Requests = append(in.Requests, request) })
	})
	if err != nil {
		r.questions.finish(q, Answer{}, err)
	}
}

// takeReply hands a world's reply to whoever still waits for it.
func (r *Router) takeReply(from *room.Room, reply tick.Reply) {
	switch q := r.questions.find(from, reply.ID); {
	case q == nil:
	case reply.Event == nil:
		r.questions.finish(q, Answer{}, errors.New(reply.Error))
	default:
		r.questions.finish(q, Answer{Event: reply.Event, Sent: reply.Sent}, nil)
	}
}

// FailRequests implements room.Messenger. A request follows a world that moves, or that has turned out
// to be on another node.
func (r *Router) FailRequests(asked *room.Room, why string) {
	unanswered := r.questions.takeAll(asked)
	if len(unanswered) == 0 {
		return
	}
	var movesTo, holder store.NodeID
	r.Directory.Do(func() { movesTo, holder = asked.Run.MovesTo, asked.Run.Holder })
	for _, q := range unanswered {
		switch {
		case movesTo != 0:
			r.ask(q)
		case holder != 0:
			r.Executor.Go(func() { r.forward(q, holder) })
		default:
			r.questions.finish(q, Answer{}, fmt.Errorf("%s %s", asked.Run.ID, why))
		}
	}
}

func (r *Router) forward(q *question, holder store.NodeID) {
	ctx, cancel := context.WithDeadline(q.ctx, q.deadline)
	defer cancel()
	reply, err := r.Peers.ForwardRequest(ctx, holder, q.to, q.event, q.sent)
	r.questions.finish(q, reply, err)
}
