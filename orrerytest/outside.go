package orrerytest

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/sim"
)

// outside is a test as the program around its worlds. It listens to every event, and answers requests.
type outside struct{ *Game }

func (outside) Listens(reflect.Type) bool { return true }

func (g outside) Deliver(_ tick.WorldID, events []any) { g.events = append(g.events, events...) }

func (g outside) NotifyStored() {
	ctx, repository := context.Background(), g.server.Repository
	for {
		stored, err := repository.PostsTo(ctx, tick.Address{}, 0)
		g.must(err)
		if len(stored) == 0 {
			return
		}
		var ids []string
		for _, post := range stored {
			g.events = append(g.events, post.Event)
			ids = append(ids, post.ID)
		}
		g.must(repository.DeletePosts(ctx, ids))
	}
}

func (g outside) Answer(from tick.WorldID, event any, timeout time.Duration, done func(any, error)) {
	g.requests = append(g.requests, &request{sim.WorldID(from), event, g.executor.TickTime().Add(timeout), done})
}

// request is one that the test has not answered.
type request struct {
	from     sim.WorldID
	event    any
	deadline time.Time
	done     func(reply any, err error)
}

// answerer takes and returns pointers.
type answerer func(from sim.WorldID, request any) (any, error)

// Answer has fn answer each [sim.Request] of type T, as orrery.Answer does for a server, in time for the world's
// next tick. Until there is such a function a request waits, so that a test can answer it late or let it time out.
func Answer[T, R any](g *Game, fn func(ctx context.Context, world sim.WorldID, request T) (R, error)) {
	g.t.Helper()
	requestType, replyType := reflect.TypeFor[T](), reflect.TypeFor[R]()
	g.must(errors.Join(g.rules.Declares(rules.Event, requestType), g.rules.Declares(rules.Event, replyType)))
	g.answerers[requestType] = func(from sim.WorldID, request any) (any, error) {
		reply, err := fn(context.Background(), from, *request.(*T))
		return &reply, err
	}
}

func (g *Game) answerRequests() {
	waiting := g.requests
	g.requests = nil
	for _, r := range waiting {
		answer := g.answerers[reflect.TypeOf(r.event).Elem()]
		switch {
		case !g.now().Before(r.deadline):
			r.done(nil, context.DeadlineExceeded)
		case answer != nil:
			r.done(answer(r.from, r.event))
		default:
			g.requests = append(g.requests, r)
		}
	}
}
