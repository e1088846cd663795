package world

import (
	"fmt"
	"reflect"
)

// maxEvents stops handlers that feed each other for ever before they use up the memory of every world.
const maxEvents = 1 << 20

// Wants reports whether anything would hear an event of a type, so that one nobody hears costs nothing.
func (w *World) Wants(goType reflect.Type) bool {
	return w.rules.must(Event, goType).durable() || w.config.Kind.handlers[occasion{OnEvent, goType}] != nil || w.config.Listened(goType)
}

// Emit queues an event, given by pointer, for this tick's handlers.
func (w *World) Emit(event any) {
	if len(w.events) == maxEvents {
		panic(fmt.Sprintf("more than %d events in one tick, the last a %v; do handlers emit in a circle?", maxEvents, reflect.TypeOf(event).Elem()))
	}
	w.events = append(w.events, event)
}

// handleEvents also sees off the players who must go, since events and departures can each cause the other.
func (w *World) handleEvents() {
	for next := 0; ; {
		switch {
		case next < len(w.events):
			event := w.events[next]
			next++
			goType := reflect.TypeOf(event).Elem()
			_ = w.handle(occasion{OnEvent, goType}, 0, event)
			w.tellListeners(goType, event)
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
