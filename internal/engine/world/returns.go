package world

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Return is what OnReturn is given.
type Return struct {
	Event any // A pointer.
	tick.Envelope
}

// returnUnsent sends back a post with a wrong address. It is for a system, which is not undone for that mistake.
func (w *World) returnUnsent(to tick.Address, event any) {
	for _, name := range [...]*string{&to.Player, &to.World.Kind, &to.World.Key} {
		*name = strings.ToValidUTF8(fmt.Sprintf("%.*s", rules.MaxIDLength, *name), "?")
	}
	if to.World.Key != "" {
		to.World.Kind = cmp.Or(to.World.Kind, w.game.Kinds[0].Name)
	}
	checkRoom(len(w.ledger.next.Posts), "posts")
	w.lastPost++
	post := tick.Post{To: to, Event: w.game.Exported(event), Envelope: tick.Envelope{From: w.ID()}}
	w.store(w.game.Bounce(post, rules.NoHandler))
}

// deliverStored handles, returns or parks a stored post. Its handlers are undone together, so that it can be sent again.
func (w *World) deliverStored(delivery tick.Delivery, to *player) {
	post := tick.Post{ID: delivery.ID, Event: delivery.Event, Envelope: delivery.Envelope, To: tick.Address{World: w.ID()}}
	about, e := subject{detail: post.ID}, to.entityOrNone()
	if to != nil {
		post.To, about.player = tick.Address{Player: to.id}, to.id
	}
	at, value := occasion{rules.TriggerFor(post), reflect.TypeOf(post.Event).Elem()}, post.Event
	if at.trigger == rules.OnReturn {
		value = Return{post.Event, post.Envelope}
	}
	next := &w.ledger.next
	switch {
	case w.handlers(at) == nil:
		next.Posts = append(next.Posts, w.game.Bounce(post, rules.NoHandler))
	case at.trigger == rules.OnReturn && to == nil && !strings.HasPrefix(post.ID, w.postPrefix()): // An earlier world of this name sent it.
		next.Posts = append(next.Posts, w.game.Bounce(post, rules.NoSuchWorld))
	default:
		if f := faultOf(w.atomically(func() error { return w.runAll(at, about, e, value) })); f != nil {
			next.Posts = append(next.Posts, rules.ParkPost(post, f.Code+" failed: "+f.Text))
			w.report(f, "the handler was undone, and its post parked")
		} else if to == nil && !w.config.Kind.Persistent {
			w.retained = w.retained || w.game.MustType(rules.Event, at.goType).Has(rules.Durable)
		}
	}
	w.takeStored(post.ID)
}

// takeStored has the next save delete a stored post.
func (w *World) takeStored(id string) {
	w.ledger.next.HandledPosts = append(w.ledger.next.HandledPosts, id)
	w.ledger.urgent = true
}
