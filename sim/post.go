package sim

import (
	"reflect"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// Post sends an event to the [OnPost] handler of another world, which is opened if it is not running, unless it
// is a match or a private world that is over. An empty Key means "0". Entities and timers mean nothing there, so it is
// a mistake to send one other than 0. A [Time] arrives as it is, though each world has its own.
//
// A plain post leaves at once, so a crash may lose it, or undo its cause. A [Durable] one leaves with this world's next
// save and is handled exactly once or else comes back to [OnReturn], so it can carry an item. It is a mistake to send
// one from an Unsaved world, or to one.
func Post[T any](w *World, to WorldID, event T) {
	w.core().Post(tick.Address{World: to.internal()}, &event)
}

// PostTo sends an event to a player's character, wherever they are. It is always durable, and waits in the store until
// they are in a saved world that has an [OnPost] handler for it. If the id is nobody's, it comes back to [OnReturn].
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

// OnReturn runs when a durable post of type T comes back, because nobody could ever be given it. One that was sent on a
// player's behalf, such as in their command, comes back to that player, in whichever saved world with this handler they
// are next in. Any other comes back to the world that sent it, with 0 for the player.
//
// Without this handler, such a post is parked in the store, where the console shows it.
func OnReturn[T any](fn func(w *World, player Entity, event T, why Undelivered)) Handler {
	return Handler(world.Handle(rules.OnReturn, reflect.TypeFor[T](), fn, func(w *world.World, e ecs.ID, value any) error {
		back := value.(world.Return)
		to := back.Addressee
		why := Undelivered{Player: PlayerID(to.Player), World: WorldID(to.World), Reason: back.Reason}
		fn((*World)(w), Entity(e), *back.Event.(*T), why)
		return nil
	}))
}
