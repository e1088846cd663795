package world

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/engine/tick"
)

// A stored post is never dropped. One that cannot be delivered goes back to its sender, once. One that cannot go back, or
// whose handler fails, is parked for an operator. Each move gives it a new id, and takes the old one in the same transaction.

// Why a post could not be delivered, in words that a game may show to its sender.
const (
	NoSuchPlayer = "there is no such player"
	NoSuchWorld  = "there is no such world, or it is over"
	noHandler    = "nothing there takes such a post"
)

// Return is what OnReturn is given.
type Return struct {
	Event any // A pointer.
	tick.Envelope
}

// Bounce returns what takes the place of a stored post that cannot be delivered.
func (r *Rules) Bounce(post tick.Post, reason string) tick.Post {
	if post.Undelivered() {
		return parked(post, "its return failed too: "+reason)
	}
	back := tick.Address{World: post.From}
	if post.Sender != "" {
		back = tick.Address{Player: post.Sender}
	}
	if back == (tick.Address{}) {
		return parked(post, reason)
	}
	if !r.takes(back, occasion{OnReturn, reflect.TypeOf(post.Event).Elem()}) {
		return parked(post, reason+"; its sender has no sim.OnReturn for it")
	}
	return redirected(post, back, reason)
}

func parked(post tick.Post, reason string) tick.Post { return redirected(post, tick.Parked, reason) }

func redirected(post tick.Post, to tick.Address, reason string) tick.Post {
	if post.Undelivered() {
		reason = post.Reason + "; " + reason
	} else {
		post.Addressee = post.To
	}
	post.ID, post.To, post.Reason = post.ID+"+", to, reason
	return post
}

// Resend returns a parked post as it was first sent, under a new id. If that could not be sent today, it bounces again.
func (r *Rules) Resend(post tick.Post) tick.Post {
	post.ID, post.To = post.ID+"+", post.Addressee
	post.Addressee, post.Reason = tick.Address{}, ""
	if _, _, err := r.PreparePost(post.To, post.Event); err != nil {
		return r.Bounce(post, noHandler)
	}
	return post
}

// returnUnsent sends back a post with a wrong address. It is for a system, which is not undone for that mistake.
func (w *World) returnUnsent(to tick.Address, event any) {
	for _, name := range [...]*string{&to.Player, &to.World.Kind, &to.World.Key} {
		*name = strings.ToValidUTF8(fmt.Sprintf("%.*s", maxName, *name), "?")
	}
	if to.World.Key != "" {
		to.World.Kind = cmp.Or(to.World.Kind, w.rules.Kinds[0].Name)
	}
	checkRoom(len(w.ledger.next.Posts), "posts")
	w.lastPost++
	post := tick.Post{To: to, Event: w.rules.Exported(event), Envelope: tick.Envelope{From: w.ID()}}
	w.store(w.rules.Bounce(post, noHandler))
}

// takes reports whether a stored post could be handled at an address: by that world's kind, or for a player by any kind.
func (r *Rules) takes(to tick.Address, at occasion) bool {
	return slices.ContainsFunc(r.Kinds, func(k *Kind) bool {
		return !k.Unsaved && k.handlers[at] != nil && (to.Player != "" || to.World.Kind == k.Name)
	})
}

func occasionOf(event any, envelope tick.Envelope) occasion {
	at := occasion{OnPost, reflect.TypeOf(event).Elem()}
	if envelope.Undelivered() {
		at.trigger = OnReturn
	}
	return at
}

// Waits reports whether a stored post for a player who is in a world of a kind waits until they are in another.
func (r *Rules) Waits(post tick.Post, in *Kind) bool {
	at := occasionOf(post.Event, post.Envelope)
	return post.To.Player != "" && in.handlers[at] == nil && r.takes(post.To, at)
}

// deliverStored handles, returns or parks a stored post. Its handlers are undone together, so that it can be sent again.
func (w *World) deliverStored(delivery tick.Delivery, to *player) {
	post := tick.Post{ID: delivery.ID, Event: delivery.Event, Envelope: delivery.Envelope, To: tick.Address{World: w.ID()}}
	about, e := subject{detail: post.ID}, to.entityOrNone()
	if to != nil {
		post.To, about.player = tick.Address{Player: to.id}, to.id
	}
	at, value := occasionOf(post.Event, post.Envelope), post.Event
	if at.trigger == OnReturn {
		value = Return{post.Event, post.Envelope}
	}
	next := &w.ledger.next
	switch {
	case w.config.Kind.handlers[at] == nil:
		next.Posts = append(next.Posts, w.rules.Bounce(post, noHandler))
	case at.trigger == OnReturn && to == nil && !strings.HasPrefix(post.ID, w.postPrefix()): // An earlier world of this name sent it.
		next.Posts = append(next.Posts, w.rules.Bounce(post, NoSuchWorld))
	default:
		if f := faultOf(w.atomically(func() error { return w.runAll(at, about, e, value) })); f != nil {
			next.Posts = append(next.Posts, parked(post, f.Code+" failed: "+f.Text))
			w.report(f, "the handler was undone, and its post parked")
		} else if to == nil && !w.config.Kind.Persistent {
			w.retained = w.retained || w.rules.must(Event, at.goType).durable()
		}
	}
	w.takeStored(post.ID)
}

// takeStored has the next save delete a stored post.
func (w *World) takeStored(id string) {
	w.ledger.next.HandledPosts = append(w.ledger.next.HandledPosts, id)
	w.ledger.urgent = true
}
