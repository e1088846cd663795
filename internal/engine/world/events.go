package world

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
)

// maxOutgoing is the most events, messages, posts or travels in one tick. It stops code that sends without end before it
// uses up the memory of every world.
const maxOutgoing = 1 << 20

// checkRoom is called with the length of one of the tick's lists, before that grows.
func checkRoom(length int, what string) {
	if length >= maxOutgoing {
		panic(ecs.LimitError(fmt.Sprintf("more than %d %s in one tick; does a loop not end, or do handlers emit in a circle?", maxOutgoing, what)))
	}
}

// queuedEvent is an event that waits for its handlers.
type queuedEvent struct {
	value    any    // A pointer.
	player   string // The player on whose behalf it was emitted, or "".
	chain    int    // As World.chain was when it was emitted.
	length   int    // If it begins a chain, how many events have followed from it.
	isResult bool   // It ends a match, and so is durable whatever its type.
}

const (
	// maxChain is the most events that follow from one, through the handlers of each.
	maxChain = 1 << 16
	// chainWork is what each of them counts for, when code that has made too long a chain is to rest.
	chainWork = 8
)

// chainLength is 0 outside an event's handler.
func (w *World) chainLength() int {
	if w.chain == 0 {
		return 0
	}
	return w.events[w.chain-1].length
}

// Wants reports whether anything would hear an event of a type, so that one nobody hears costs nothing.
func (w *World) Wants(goType reflect.Type) bool {
	return w.game.MustType(rules.Event, goType).Has(rules.Durable) || w.handlers(occasion{rules.OnEvent, goType}) != nil || w.config.Listened(goType)
}

// Emit queues an event, given by pointer, for this tick's handlers.
func (w *World) Emit(event any) {
	checkRoom(len(w.events), "events")
	if w.chainLength() == maxChain {
		panic(ecs.LimitError(fmt.Sprintf("more than %d events have followed from one; do handlers emit in a circle?", maxChain)))
	}
	if w.chain != 0 {
		w.events[w.chain-1].length++
	}
	w.events = append(w.events, queuedEvent{value: event, player: w.currentCall().Player, chain: w.chain})
}

// EmitResult is Emit for a match's result. A match has only one, so it reports false and does nothing after the first.
func (w *World) EmitResult(result any) bool {
	w.game.MustType(rules.Event, reflect.TypeOf(result).Elem())
	if w.finished {
		return false
	}
	w.Emit(result)
	w.events[len(w.events)-1].isResult = true
	w.finished = true
	return true
}

// handleEvents also sees off the players who must go, since events and departures can each cause the other.
func (w *World) handleEvents() {
	for next := 0; ; {
		switch {
		case next < len(w.events):
			event := w.events[next]
			next++
			w.chain = cmp.Or(event.chain, next)
			w.perform(&task{sort: EventSort, about: subject{player: event.player}, event: event.value})
			w.chain = 0
			w.tellListeners(event, next)
		case len(w.roster.departures) > 0:
			departure := w.roster.departures[0]
			w.roster.departures = w.roster.departures[1:]
			w.leave(departure)
		case w.closing != nil && w.roster.len() > 0 && !w.parking():
			w.leave(w.lastLeave(w.roster.first))
		default:
			clear(w.events)
			w.events = w.events[:0]
			return
		}
	}
}
