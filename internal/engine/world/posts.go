package world

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Post sends an event, given by pointer, to a world or a character.
func (w *World) Post(to tick.Address, event any) {
	d := w.game.MustType(rules.Event, reflect.TypeOf(event).Elem())
	post, stored, err := w.game.PreparePost(to, event)
	if w.ledger == nil && stored {
		err = errors.New("an Unsaved world cannot send a durable post, since it would not keep what that cost; send it from a saved world")
	}
	switch {
	case err != nil:
		w.Mistake("a post was not sent: %v", err)
		if valuable := d.Has(rules.Durable) || to.World.Key == ""; valuable && w.ledger != nil && w.running.call != nil && !w.running.strict {
			w.returnUnsent(to, event)
		}
	case stored:
		checkRoom(len(w.ledger.next.Posts), "posts")
		w.lastPost++
		post.Sender = w.currentCall().Player
		w.store(post)
	default:
		checkRoom(len(w.out.Posts), "posts")
		w.out.Posts = append(w.out.Posts, post)
	}
}

// tellListeners takes an event with its place among those of the tick.
func (w *World) tellListeners(event queuedEvent, place int) {
	goType := reflect.TypeOf(event.value).Elem()
	durable := w.game.MustType(rules.Event, goType).Has(rules.Durable)
	switch {
	case durable && w.ledger != nil:
		// The count goes up whether or not anyone listens, since a replay has no listeners.
		w.lastPost++
		if w.config.Listened(goType) {
			w.store(tick.Post{Event: event.value})
		}
		w.ledger.urgent = true
	case !w.config.Listened(goType):
	case durable || event.isResult:
		post := tick.Post{ID: fmt.Sprintf("%s%d.%d", w.postPrefix(), w.tick, place), Event: event.value}
		post.From = w.ID()
		if w.ledger == nil {
			w.out.Durable = append(w.out.Durable, post)
		} else { // A result comes in the last tick, which always saves.
			w.ledger.next.Posts = append(w.ledger.next.Posts, post)
		}
	default:
		w.out.Events = append(w.out.Events, event.value)
	}
}

// postPrefix starts the ids of all the posts that this world stores, and no other's.
func (w *World) postPrefix() string { return fmt.Sprintf("%016x-", w.instance) }

func (w *World) store(post tick.Post) {
	post.ID = fmt.Sprint(w.postPrefix(), w.lastPost)
	post.From = w.ID()
	w.ledger.next.Posts, w.ledger.urgent = append(w.ledger.next.Posts, post), true
}

// deliver handles a post. One for a player who has just left is not taken, and so waits for them.
func (w *World) deliver(post tick.Delivery) {
	p := w.roster.bySeat[post.Seat]
	_, isSuspect := post.Event.(*Quarantined)
	switch {
	case isSuspect, post.Seat != 0 && p == nil:
	case post.ID != "":
		w.deliverStored(post, p)
	default:
		w.perform(&task{sort: PostSort, owner: p.entityOrNone(), event: post.Event})
	}
}

// takeSuspects blocks the calls that brought down an earlier run. It comes before any of them could be made again.
func (w *World) takeSuspects(posts []tick.Delivery) {
	for _, post := range posts {
		if suspect, ok := post.Event.(*Quarantined); ok {
			w.block(suspect)
			if post.ID != "" && w.ledger != nil {
				w.takeStored(post.ID)
			}
		}
	}
}
