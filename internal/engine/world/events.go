package world

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

const (
	// maxOutgoing is the most events, messages, posts or travels in one tick. It stops code that
	// sends without end before it uses up the memory that all worlds share.
	maxOutgoing = 1 << 20

	// maxChain is the most events in a chain. A chain starts with an event that is emitted outside
	// any event handler, and has all the events that handlers emit because of it.
	maxChain = 1 << 16
	// workPerChainedEvent is how much each event of a chain counts towards a cooldown.
	workPerChainedEvent = 8
)

// checkOutgoing panics if one of the tick's lists is too long to grow.
func checkOutgoing(length int, what string) {
	if length >= maxOutgoing {
		panic(ecs.LimitError(fmt.Sprintf(
			"more than %d %s in one tick; does a loop not end, or do handlers emit in a circle?", maxOutgoing, what)))
	}
}

// queuedEvent is an event that waits for its handlers.
type queuedEvent struct {
	value       any    // value is a pointer to the event.
	player      string // player is the id of the player on whose behalf it was emitted, or "".
	chain       int    // chain is what World.chain was when it was emitted.
	chainLength int    // The first event of a chain counts the others here.
	isResult    bool   // A match's result is durable, whatever its type.
}

// chainLength returns the length of the chain that is being handled. It is 0 outside an event handler.
func (w *World) chainLength() int {
	if w.chain == 0 {
		return 0
	}
	return w.events[w.chain-1].chainLength
}

// Wants reports whether events of a type need to be emitted. If not, the caller can skip allocating one.
func (w *World) Wants(goType reflect.Type) bool {
	return w.game.MustType(rules.Event, goType).Has(rules.Durable) ||
		w.config.Kind.Handles(rules.OnEvent, goType) ||
		w.config.Listened(goType)
}

// Emit queues an event, given by pointer, for this tick's handlers.
func (w *World) Emit(event any) {
	checkOutgoing(len(w.events), "events")
	if w.chainLength() == maxChain {
		panic(ecs.LimitError(fmt.Sprintf(
			"more than %d events have followed from one; do handlers emit in a circle?", maxChain)))
	}
	if w.chain != 0 {
		w.events[w.chain-1].chainLength++
	}
	w.events = append(w.events, queuedEvent{value: event, player: w.currentCall().Player, chain: w.chain})
}

// EmitResult emits a match's result. A match has only one, so later calls do nothing and report false.
func (w *World) EmitResult(result any) bool {
	w.game.TypeOf(rules.Event, result) // This panics if the type is not declared.
	if w.closing.hasResult {
		return false
	}
	w.Emit(result)
	w.events[len(w.events)-1].isResult = true
	w.closing.hasResult = true
	return true
}

// handleEvents runs the handlers of the tick's events, and removes the players who must leave. The
// two share a loop, because an event's handler can kick a player, and OnLeave can emit an event.
func (w *World) handleEvents() {
	handled := 0
	for {
		switch {
		case handled < len(w.events):
			w.handleEvent(handled)
			handled++
		case len(w.roster.departures) > 0:
			departure := w.roster.departures[0]
			w.roster.departures = w.roster.departures[1:]
			w.leave(departure)
		case w.isClosing() && w.roster.len() > 0 && !w.isSuspending():
			w.leave(w.closingLeave(w.roster.first))
		default:
			clear(w.events)
			w.events = w.events[:0]
			return
		}
	}
}

func (w *World) handleEvent(index int) {
	event := w.events[index]
	number := index + 1
	w.chain = cmp.Or(event.chain, number)
	w.runTask(&task{sort: EventSort, about: subject{player: event.player}, event: event.value})
	w.chain = 0
	w.tellListeners(event, number)
}

// tellListeners passes an event on to the server's listeners. number counts the tick's events from 1.
func (w *World) tellListeners(event queuedEvent, number int) {
	t := w.game.TypeOf(rules.Event, event.value)
	durable := t.Has(rules.Durable)
	listened := w.config.Listened(t.Go)
	switch {
	case durable && w.saves != nil:
		if listened {
			w.storePost(tick.Post{Event: event.value}, event.player)
		} else {
			// A replay has no listeners, and must still count the same posts and make the same saves.
			w.lastPost++
			w.saves.askForSave(event.player)
		}
	case !listened:
		return
	case durable || event.isResult:
		post := tick.Post{ID: fmt.Sprintf("%s%d.%d", w.postPrefix(), w.tick, number), Event: event.value}
		post.From = w.ID()
		if w.saves == nil {
			w.out.Durable = append(w.out.Durable, post)
		} else { // A result comes in the last tick, which always saves.
			w.saves.next.Posts = append(w.saves.next.Posts, post)
		}
	default:
		w.out.Events = append(w.out.Events, event.value)
	}
}
