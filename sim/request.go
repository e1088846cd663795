package sim

import (
	"reflect"
	"time"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// ErrTimeout is the error of a request that had no reply in time. It may have been carried out all the same.
var ErrTimeout = world.ErrTimeout

// Request asks the server to do slow work, such as a call to another service: see orrery.Answer.
// The request and its reply must be declared as events.
//
// [OnReply] runs once, with the reply or an error, unless e is destroyed or the returned timer is
// cancelled first. With 0 for e, the request belongs to the world. A request that is pending when
// the server restarts times out.
func Request[T any](w *World, e Entity, timeout time.Duration, request T) Timer {
	return Timer(w.core().Request(tick.WorldID{}, ecs.ID(e), timeout, &request))
}

// RequestOf is like [Request], but is answered by the [OnRequest] handler of another world, which
// is opened if it is not running. Neither world waits for a save, so use a durable [Post] to move
// an item. As in a post, an [Entity] or a [Timer] in the request or its reply must be 0.
func RequestOf[T any](w *World, to WorldID, e Entity, timeout time.Duration, request T) Timer {
	return Timer(w.core().Request(tick.WorldID(to.withDefaultKey()), ecs.ID(e), timeout, &request))
}

// OnRequest answers the requests of type T that other worlds and the server send to this world. An
// error goes back to the sender, and undoes all that the handler did.
func OnRequest[T, R any](fn func(w *World, request T) (R, error)) Handler {
	h := world.Handle(rules.OnRequest, reflect.TypeFor[T](), fn, func(w *world.World, _ ecs.ID, value any) error {
		exchange := value.(*world.Exchange)
		reply, err := fn((*World)(w), *exchange.Request.(*T))
		exchange.Reply = &reply
		return err
	})
	return Handler(rules.WithReply(h, reflect.TypeFor[R]()))
}

// OnReply runs when a request of type T has had its reply, or failed.
func OnReply[T, R any](fn func(w *World, e Entity, request T, reply R, err error)) Handler {
	h := world.Handle(rules.OnReply, reflect.TypeFor[T](), fn, func(w *world.World, e ecs.ID, value any) error {
		exchange := value.(*world.Exchange)
		var reply R
		if exchange.Reply != nil {
			reply = *exchange.Reply.(*R)
		}
		fn((*World)(w), Entity(e), *exchange.Request.(*T), reply, exchange.Err)
		return nil
	})
	return Handler(rules.WithReply(h, reflect.TypeFor[R]()))
}
