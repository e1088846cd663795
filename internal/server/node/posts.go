package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"time"

	"github.com/orrery/orrery/internal/cluster/bus"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/auth"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/sim"
)

// reopenTime is how long posts wait before a world that could not be opened for them is tried again.
const reopenTime = time.Minute

// Post sends an event, given by value, from outside any world. If it is one to be stored, it has been on return.
func (n *Node) Post(ctx context.Context, to tick.Address, event any) error {
	if event == nil {
		return errors.New("the event is nil")
	}
	pointer := reflect.New(reflect.TypeOf(event))
	pointer.Elem().Set(reflect.ValueOf(event))
	post, stored, err := n.config.Rules.PreparePost(to, pointer.Interface())
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		return err
	}
	if n.cluster != nil {
		if err := n.cluster.checkAddress(ctx, post.To.World); err != nil {
			return err
		}
	}
	if !stored {
		return n.deliver(post)
	}
	var refusal *wire.Goodbye
	n.locked(func() { refusal = n.directory.CheckAddress(post.To.World) })
	if refusal != nil {
		return errors.New(refusal.Reason)
	}
	if post.To.Player != "" {
		post.To.Player, err = n.addressee(ctx, post.To.Player)
		if err != nil {
			return err
		}
	}
	post.ID = rand.Text()
	return outlast(ctx, func() error {
		defer n.alert(post.To) // a commit that failed may have gone through all the same
		return n.archive.SendPost(n.saving, post)
	})
}

// addressee returns whom a post from outside is for. An account may be sent one before its first login.
func (n *Node) addressee(ctx context.Context, id string) (string, error) {
	player, err := n.archive.Resolve(ctx, id)
	if player == "" && err == nil && !auth.IsAccount(id) {
		err = fmt.Errorf("%s: no character has the id %q, and it is not an account's", rules.NoSuchPlayer, id)
	}
	return cmp.Or(player, id), err
}

// deliver puts a post that is not stored in its world's inbox.
func (n *Node) deliver(post tick.Post) error {
	_, err := n.offer(post.To.World, func(inbox *scheduler.Inbox) bool { return inbox.Deliver(tick.Delivery{Event: post.Event}) })
	return err
}

// offer opens a world if need be, and adds to its next inbox unless too much is waiting.
func (n *Node) offer(to tick.WorldID, add func(*scheduler.Inbox) bool) (*room, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	w, refusal := n.directory.Reach(to)
	if refusal != nil {
		return nil, errors.New(refusal.Reason)
	}
	if !add(w.Inbox) {
		return nil, errors.New("too many posts are waiting for " + roomOf(w).id.String())
	}
	return roomOf(w), nil
}

// alert says that the store has something for an address. A world is opened for it; a character is not.
func (n *Node) alert(to tick.Address) {
	n.alertHere(to)
	if n.cluster != nil && (to.Player != "" && n.holder(to.Player) == nil || to == tick.Address{}) {
		n.cluster.tell(bus.Everyone, call{Verb: alertPosts, To: to.World, Player: to.Player})
	}
}

// alertHere leaves out the other nodes, but for a world, which is found wherever it is.
func (n *Node) alertHere(to tick.Address) {
	switch {
	case to.Player != "":
		n.mu.Lock()
		defer n.mu.Unlock()
		if w, number := n.directory.Holder(to.Player); w != nil && !w.Kind.Unsaved {
			roomOf(w).keeper.alert(number, to.Player)
		}
	case to.World.Key == "":
		signal(n.courier.wake)
	default:
		n.summon(worldID(to.World))
	}
}

// summon opens a world for what the store has of it, now or as soon as that can be.
func (n *Node) summon(id sim.WorldID) {
	kind, err := n.config.Rules.Kind(id.Kind)
	if err != nil && n.cluster != nil && !n.config.Rules.Catalogue.Retired[id.Kind] {
		n.log.Limited(slog.LevelWarn, "posts wait for a kind of world that only another build may have", id.Kind, "kind", id.Kind)
		return
	}
	if err != nil || kind.Unsaved {
		go n.returnPosts(n.saving, tick.WorldID{Kind: id.Kind, Key: id.Key})
		return
	}
	n.mu.Lock()
	w, refusal := n.directory.Open(tick.WorldID{Kind: id.Kind, Key: id.Key})
	if refusal == nil {
		roomOf(w).summoned = true
		roomOf(w).keeper.alert(0, "")
	}
	n.mu.Unlock()
	if refusal != nil && refusal.Code != wire.Shutdown {
		n.log.Limited(slog.LevelWarn, "posts wait for a world that cannot be opened now", id.Kind, "world", id.String(), "reason", refusal.Reason)
		n.summonLater(id)
	}
}

func (n *Node) summonLater(id sim.WorldID) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, waits := n.overdue[id]; !waits {
		n.overdue[id] = time.Now().Add(reopenTime)
	}
}

func (n *Node) summonOverdue(now time.Time) {
	var ids []sim.WorldID
	n.mu.Lock()
	for id, due := range n.overdue {
		if !now.Before(due) {
			delete(n.overdue, id)
			ids = append(ids, id)
		}
	}
	n.mu.Unlock()
	for _, id := range ids {
		n.summon(id)
	}
}
