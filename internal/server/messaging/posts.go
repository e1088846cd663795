package messaging

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"reflect"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/auth"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/server/wait"
)

// Post sends an event, given by value, from outside any world. If it is one to be stored, it has been
// when this returns nil.
func (r *Router) Post(ctx context.Context, to tick.Address, event any) error {
	if event == nil {
		return errors.New("the event is nil")
	}
	pointer := reflect.New(reflect.TypeOf(event))
	pointer.Elem().Set(reflect.ValueOf(event))
	post, stored, err := r.Game.PreparePost(to, pointer.Interface())
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if err := r.Peers.CheckExists(ctx, post.To.World); err != nil {
		return err
	}
	if !stored {
		return r.DeliverPlain(post)
	}
	post.To, err = r.checkAddressee(ctx, post.To)
	if err != nil {
		return err
	}
	post.ID = rand.Text()
	return wait.Detached(ctx, func() error {
		defer r.notifyStored(post.To) // A commit that failed may have gone through all the same.
		return r.Repository.SendPost(r.Saving, post)
	})
}

// checkAddressee returns whom a stored post from outside is for. An account may be sent one before
// its first login.
func (r *Router) checkAddressee(ctx context.Context, to tick.Address) (tick.Address, error) {
	if to.Player == "" {
		var refusal *wire.Goodbye
		r.Directory.Do(func() { refusal = r.Directory.CheckExists(to.World) })
		if refusal != nil {
			return to, errors.New(refusal.Reason)
		}
		return to, nil
	}
	player, err := r.Repository.Resolve(ctx, to.Player)
	if player == "" && err == nil && !auth.IsAccount(to.Player) {
		err = fmt.Errorf("%s: no character has the id %q, and it is not an account's", rules.NoSuchPlayer, to.Player)
	}
	return tick.Address{Player: cmp.Or(player, to.Player)}, err
}

// DeliverPlain puts a post that is not stored in its world's inbox.
func (r *Router) DeliverPlain(post tick.Post) error {
	return r.offer(post.To.World, func(to *room.Room) bool {
		return to.Run.Inbox.Deliver(tick.Delivery{Event: post.Event, Envelope: post.Envelope})
	})
}

// Dispatch follows the commit of stored posts. It tells whoever they are for, and logs those that did
// not arrive.
func (r *Router) Dispatch(posts []tick.Post) {
	for i, post := range posts {
		sameAsLast := i > 0 && post.To == posts[i-1].To
		if post.To != tick.Parked && !sameAsLast {
			r.notifyStored(post.To)
		}
		if post.Undelivered() {
			r.logUndelivered(post)
		} else {
			r.observe(post)
		}
	}
}

func (r *Router) logUndelivered(post tick.Post) {
	event, _ := r.Game.EventJSON(post.Event)
	args := []any{
		"event", event,
		"from", post.From.String(),
		"sender", post.Sender,
		"to", post.Addressee.String(),
		"reason", post.Reason,
	}
	if post.To == tick.Parked {
		r.parked.Add(1)
		r.trimmer.wanted.Store(true)
		r.Log.Limited(slog.LevelError, "a post is parked until an operator retries or drops it", event, args...)
	} else {
		r.returned.Add(1)
		r.Log.Limited(slog.LevelInfo, "a post could not be delivered, and goes back to its sender", event, args...)
	}
}

// Undelivered counts the stored posts that have been sent back, those that have been parked, and the
// parked ones that were dropped for their limit.
func (r *Router) Undelivered() (returned, parked, dropped int) {
	return int(r.returned.Load()), int(r.parked.Load()), int(r.dropped.Load())
}

// ReturnPosts sends back the stored posts to a world that will never run.
func (r *Router) ReturnPosts(ctx context.Context, id tick.WorldID) {
	returned, err := r.Repository.ReturnAll(ctx, id)
	r.Dispatch(returned)
	if err != nil && ctx.Err() == nil {
		r.Log.Limited(slog.LevelError, "posts could not be returned, and will be tried again", id.Kind,
			"world", id.String(), "error", err)
		r.OpenLater(id)
	}
}

// Unpark retries or drops the parked post with an id, or with "" all of them.
func (r *Router) Unpark(ctx context.Context, action tick.AdminAction, id string) error {
	return wait.Detached(ctx, func() error {
		if action == tick.Drop {
			return r.Repository.DropParked(r.Saving, id)
		}
		resent, err := r.Repository.Resend(r.Saving, id)
		r.Dispatch(resent)
		return err
	})
}
