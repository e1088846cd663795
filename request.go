package orrery

import (
	"context"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/messaging"
	"github.com/orrery/orrery/sim"
)

// Answerer answers one type of [sim.Request].
type Answerer messaging.Answerer

// Answer has fn called for each request of type T, outside any world and in parallel, so it may be slow and do I/O. Its
// context ends at the request's time-out, or after five minutes. Its reply or its error goes to the world's [sim.OnReply].
func Answer[T, R any](fn func(ctx context.Context, world sim.WorldID, request T) (R, error)) Answerer {
	if fn == nil {
		return Answerer{}
	}
	call := func(ctx context.Context, from tick.WorldID, request any) (any, error) {
		reply, err := fn(ctx, sim.WorldID(from), *request.(*T))
		return &reply, err
	}
	return Answerer(messaging.NewAnswerer(reflect.TypeFor[T](), reflect.TypeFor[R](), call))
}

// Request has a world's [sim.OnRequest] handler answer a request, and opens the world if it is not running.
func Request[R, T any](ctx context.Context, s *Server, to sim.WorldID, request T) (R, error) {
	reply, err := s.node.Router.Ask(ctx, worldOf(to), &request)
	if typed, ok := reply.(*R); ok {
		return *typed, nil
	}
	if err == nil {
		err = fmt.Errorf("the reply is a %v, and not a %v", reflect.TypeOf(reply).Elem(), reflect.TypeFor[R]())
	}
	return *new(R), err
}
