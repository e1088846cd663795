package node

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"reflect"

	"github.com/orrery/orrery/internal/tick"
)

// Post sends an event, given by value, from outside any world. If it is one to be stored, it has been on return.
func (n *Node) Post(ctx context.Context, to tick.Address, event any) error {
	if event == nil {
		return errors.New("the event is nil")
	}
	pointer := reflect.New(reflect.TypeOf(event))
	pointer.Elem().Set(reflect.ValueOf(event))
	post, stored, err := n.config.Rules.PreparePost(to, pointer.Interface())
	if err != nil {
		return err
	}
	if !stored {
		return n.deliver(post)
	}
	post.ID = rand.Text()
	defer n.alert(post.To) // a commit that failed may have gone through all the same
	return n.archive.Send(ctx, post)
}

// deliver puts a post that is not stored in its world's inbox.
func (n *Node) deliver(post tick.Post) error {
	kind, err := n.config.Rules.Kind(post.To.Kind)
	if err != nil {
		return err
	}
	if refusal := n.withRoom(kind, post.To.Key, func(r *room) {
		if !r.runner.Inbox.Deliver(tick.Delivery{Event: post.Event}) {
			err = errors.New("too many posts are waiting for " + r.id.String())
		}
	}); refusal != nil {
		return errors.New(refusal.Reason)
	}
	return err
}

// alert says that the store has something for an address. A world is opened for it; a character is not.
func (n *Node) alert(to tick.Address) {
	switch {
	case to.Player != "":
		n.mu.Lock()
		defer n.mu.Unlock()
		if held := n.claims[to.Player]; held != nil && held.room != nil && held.room.keeper != nil {
			held.room.keeper.alert(held.seat, held.player)
		}
	case to.Key == "":
		signal(n.courier.wake)
	default:
		kind, err := n.config.Rules.Kind(to.Kind)
		if err != nil || kind.Unsaved {
			n.log.Limited(slog.LevelWarn, "posts wait for a world that the game no longer saves", to.Kind, "kind", to.Kind)
		} else if refusal := n.withRoom(kind, to.Key, func(r *room) { r.keeper.alert(0, "") }); refusal != nil && n.life.Err() == nil {
			n.log.Limited(slog.LevelWarn, "posts wait for a world that cannot be opened now", to.Kind, "world", to.Kind+"/"+to.Key, "reason", refusal.Reason)
		}
	}
}
