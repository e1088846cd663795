package sim

import (
	"reflect"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// Post sends an event to the [OnPost] handler of another world. An empty Key means "0". That world
// is opened if it is not running, unless it is a match or a private world that is over.
//
// An [Entity] or a [Timer] means nothing in another world, so it is a mistake to send one that is
// not 0. A [Time] arrives as far from the destination's present as it was from this world's.
//
// A plain post leaves at once, so a crash may lose the post, or roll back the change that caused
// it. A [Durable] post leaves with this world's next save. It is either handled exactly once or
// comes back to [OnReturn], so it can safely carry an item. It is a mistake to send a durable post
// from an Unsaved world, or to one.
func Post[T any](w *World, to WorldID, event T) {
	w.core().Post(tick.Address{World: tick.WorldID(to.withDefaultKey())}, &event)
}

// PostTo sends an event to a player's character, wherever they are. The post is always durable. It
// waits in the store until the player is in a saved world that has an [OnPost] handler for it. If
// no player has the id, it comes back to [OnReturn].
func PostTo[T any](w *World, to PlayerID, event T) {
	w.core().Post(tick.Address{Player: string(to)}, &event)
}

// Undelivered says where a post that has come back was sent, and why it did not arrive.
type Undelivered struct {
	// Player or World is where it was sent.
	Player PlayerID
	World  WorldID
	// Reason is fit to show to a player.
	Reason string
}

// OnReturn runs when a durable post of type T comes back, because it could never be delivered.
//
// A post that was sent on a player's behalf, such as by their command, comes back to that player.
// It arrives when they are next in a saved world that has this handler. Any other post comes back
// to the world that sent it, with 0 for the player.
//
// Without this handler, the post is parked in the store, where the console shows it.
func OnReturn[T any](fn func(w *World, player Entity, event T, why Undelivered)) Handler {
	return Handler(world.Handle(rules.OnReturn, reflect.TypeFor[T](), fn, func(w *world.World, e ecs.ID, value any) error {
		back := value.(world.Return)
		to := back.Addressee
		why := Undelivered{Player: PlayerID(to.Player), World: WorldID(to.World), Reason: back.Reason}
		fn((*World)(w), Entity(e), *back.Event.(*T), why)
		return nil
	}))
}
