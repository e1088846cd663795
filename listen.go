package orrery

import (
	"context"
	"reflect"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/messaging"
	"github.com/orrery/orrery/sim"
)

// Listener hears one type of event.
type Listener messaging.Listener

// Listen has fn called with each event of type T, after the tick that emitted it and outside any world, so it may be
// slow and do I/O. Up to 16 calls run at once, in no set order, and each has 30 s. An error or a panic is logged, and
// so is an event that is dropped because 4,096 are already waiting.
//
// A [sim.Durable] event is never dropped. It is heard after the save that holds it, and again, after a crash too, until
// all its listeners have returned nil. [DeliveryID] tells a repeat from a new one.
func Listen[T any](fn func(ctx context.Context, world sim.WorldID, event T) error) Listener {
	if fn == nil {
		return Listener{}
	}
	call := func(ctx context.Context, from tick.WorldID, event any) error {
		return fn(ctx, sim.WorldID(from), *event.(*T))
	}
	return Listener(messaging.NewListener(reflect.TypeFor[T](), call))
}

// DeliveryID returns, for a listener's context, a text that is the same each time that a durable event is heard, and
// that no other event has. It is empty for an event that is not durable.
func DeliveryID(ctx context.Context) string { return messaging.DeliveryID(ctx) }
