package world

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file sends and receives posts. A plain post leaves with the tick's output. A stored post,
// which is durable or for a player, leaves with the next save. Package rules says when one of those
// is returned or parked.

// Return is what an OnReturn handler is given.
type Return struct {
	Event any // Event is a pointer.
	tick.Envelope
}

// Post sends an event, given by pointer, to a world or a character.
func (w *World) Post(to tick.Address, event any) {
	t := w.game.TypeOf(rules.Event, event)
	post, stored, err := w.game.PreparePost(to, event)
	if w.saves == nil && stored {
		err = errors.New("an Unsaved world cannot send a durable post, since it would not keep what that cost; " +
			"send it from a saved world")
	}
	switch {
	case err != nil:
		w.Mistake("a post was not sent: %v", err)
		mayCarryValue := t.Has(rules.Durable) || to.World.Key == ""
		callerGoesOn := w.running.call != nil && !w.running.strict
		if mayCarryValue && callerGoesOn && w.saves != nil {
			w.returnUnsent(to, event)
		}
	case stored:
		checkOutgoing(len(w.saves.next.Posts), "posts")
		post.Sender = w.currentCall().Player
		post.Sent = w.momentFor(event)
		w.storePost(post, post.Sender)
	default:
		checkOutgoing(len(w.out.Posts), "posts")
		post.Sent = w.momentFor(event)
		w.out.Posts = append(w.out.Posts, post)
	}
}

// returnUnsent returns a post that had a wrong address to its sender. A system is not undone for
// that mistake, so what it paid for the post would otherwise be lost.
func (w *World) returnUnsent(to tick.Address, event any) {
	for _, name := range [...]*string{&to.Player, &to.World.Kind, &to.World.Key} { // Make the address fit to store.
		*name = strings.ToValidUTF8(fmt.Sprintf("%.*s", rules.MaxIDLength, *name), "?")
	}
	if to.World.Key != "" {
		to.World.Kind = cmp.Or(to.World.Kind, w.game.Kinds[0].Name)
	}
	checkOutgoing(len(w.saves.next.Posts), "posts")
	post := tick.Post{To: to, Event: w.game.Exported(event), Envelope: tick.Envelope{From: w.ID()}}
	post.Sent = w.momentFor(event)
	w.storePost(w.game.Bounce(post, rules.NoHandler), w.currentCall().Player)
}

// postPrefix starts the id of every post that this world stores. No other world's ids start with it.
func (w *World) postPrefix() string { return fmt.Sprintf("%016x-", w.instance) }

// storePost gives a post the next id, puts it in the next save, and asks for that save early. The
// player is the one on whose behalf that happens, or "".
func (w *World) storePost(post tick.Post, player string) {
	w.lastPost++
	post.ID = fmt.Sprint(w.postPrefix(), w.lastPost)
	post.From = w.ID()
	w.saves.next.Posts = append(w.saves.next.Posts, post)
	w.saves.askForSave(player)
}

// deliver handles a post from the inbox.
func (w *World) deliver(post tick.Delivery) {
	if _, isSuspect := post.Event.(*Quarantined); isSuspect {
		return // blockSuspects has dealt with it.
	}
	if erasure, ok := post.Event.(*Erasure); ok {
		w.applyErasure(post.ID, erasure)
		return
	}
	p := w.roster.bySeat[post.Seat]
	if post.Seat != 0 && p == nil {
		return // The player has just left. The post stays in the store, and waits for them.
	}
	if post.ID != "" {
		w.deliverStored(post, p)
	} else {
		w.runTask(&task{sort: PostSort, owner: p.entityOrNone(), event: w.rebase(post.Event, post.Sent)})
	}
}

// deliverStored handles, returns or parks a stored post. The player is nil if it is for the world.
func (w *World) deliverStored(delivery tick.Delivery, to *player) {
	post := tick.Post{ID: delivery.ID, Event: delivery.Event, Envelope: delivery.Envelope}
	about := subject{detail: post.ID}
	if to != nil {
		post.To.Player = to.id
		about.player = to.id
	} else {
		post.To.World = w.ID()
	}
	trigger := rules.TriggerFor(post)
	handlers := w.handlers(trigger, reflect.TypeOf(post.Event).Elem())
	value := w.rebase(post.Event, post.Sent)
	if trigger == rules.OnReturn {
		value = Return{value, post.Envelope}
	}
	// A return may be for an earlier world of the same name, which has since been deleted.
	forEarlierWorld := trigger == rules.OnReturn && to == nil && !strings.HasPrefix(post.ID, w.postPrefix())

	// This comes first, so that the sender is charged for the save even if a handler asks for it too.
	w.saves.deletePost(post.ID, post.Sender)
	next := &w.saves.next
	switch {
	case handlers == nil:
		next.Posts = append(next.Posts, w.game.Bounce(post, rules.NoHandler))
	case forEarlierWorld:
		next.Posts = append(next.Posts, w.game.Bounce(post, rules.NoSuchWorld))
	default:
		// If one handler fails, all are undone, so that an operator can send the post again.
		err := w.atomically(func() error { return w.runAll(handlers, about, to.entityOrNone(), value) })
		if f := faultOf(err); f != nil {
			next.Posts = append(next.Posts, rules.ParkPost(post, rules.FailureReason(f.Code, f.Text)))
			w.report(f, "the handler was undone, and its post parked")
		} else if to == nil && !w.config.Kind.Persistent {
			w.retained = w.retained || w.game.TypeOf(rules.Event, post.Event).Has(rules.Durable)
		}
	}
}
