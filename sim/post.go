package sim

import (
	"github.com/orrery/orrery/internal/tick"
)

// Post sends an event to the [OnPost] handler of another world, which is opened if it is not running, unless it
// is a match or a private world that is over. An empty Key means "0". Entities and timers mean nothing there, so fields
// of those types arrive as 0. A [Time] arrives as it is, though each world has its own.
//
// A plain post leaves at once, so a crash may lose it, or undo its cause. A [Durable] one leaves with this world's next
// save and is handled exactly once, so it can carry an item.
func Post[T any](w *World, to WorldID, event T) {
	w.core().Post(to.address(), &event)
}

// PostTo sends an event to a player's character, wherever they are. It is always durable, and waits in the store until
// they are in a saved world that has an [OnPost] handler for it.
func PostTo[T any](w *World, to PlayerID, event T) {
	w.core().Post(tick.Address{Player: string(to)}, &event)
}
