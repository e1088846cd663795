package archive

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/save"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/tick"
)

const (
	// postsAtOnce is how many stored posts a world is given for one address, until it has saved that it took them.
	postsAtOnce = 256
	// maxWaiting is how many posts may wait for one address before the outside is refused. A world never is, since
	// its post may carry an item.
	maxWaiting = 10_000
)

// Post is a stored post.
type Post struct {
	Seq   int64
	ID    string
	From  store.WorldName
	Event any // a pointer, or nil if its type is retired or Err is set
	Err   error
}

func addressOf(to tick.Address) store.Address {
	return store.Address{Player: to.Player, World: store.WorldName{Kind: to.Kind, Key: to.Key}}
}

func (a *Archive) encodePost(from store.WorldName, post tick.Post) store.Post {
	return store.Post{ID: post.ID, From: from, To: addressOf(post.To), Data: a.EncodeEvent(post.Event)}
}

// Send stores a post from outside any world.
func (a *Archive) Send(ctx context.Context, post tick.Post) error {
	waiting, err := a.store.CountPosts(ctx, addressOf(post.To))
	if err != nil {
		return err
	}
	if waiting >= maxWaiting {
		return fmt.Errorf("%d posts are already waiting there", waiting)
	}
	return a.store.Commit(ctx, store.Change{Posts: []store.Post{a.encodePost(store.WorldName{}, post)}})
}

// Waiting returns the next posts to an address, oldest first.
func (a *Archive) Waiting(ctx context.Context, to tick.Address, afterSeq int64) ([]Post, error) {
	stored, err := a.store.Posts(ctx, addressOf(to), afterSeq, postsAtOnce)
	posts := make([]Post, len(stored))
	for i, p := range stored {
		posts[i] = Post{Seq: p.Seq, ID: p.ID, From: p.From}
		posts[i].Event, posts[i].Err = decode(ctx, a, (*save.Codec).DecodeValue, p.Data)
	}
	return posts, err
}

// Take deletes posts that no world has to answer for.
func (a *Archive) Take(ctx context.Context, ids []string) error {
	return a.store.Commit(ctx, store.Change{Taken: ids})
}

// Posts returns the stored posts that the world can handle and has not been given: its own if seat is 0, or else a
// player's. It is called between commits, so a post is either still stored or no longer offered, and comes once.
// Those that it returns count as given, even with an error.
func (w *World) Posts(ctx context.Context, seat tick.Seat, player string) (deliveries []tick.Delivery, unreadable, err error) {
	to := tick.Address{Player: player}
	if seat == 0 {
		to = tick.Address{Kind: w.name.Kind, Key: w.name.Key}
	}
	var retired []string
	delete(w.trial.waiting, seat)
	for after, more := int64(0), true; more && err == nil; {
		var posts []Post
		posts, err = w.archive.Waiting(ctx, to, after)
		for _, post := range posts {
			switch after = post.Seq; {
			case post.Err != nil:
				unreadable = errors.Join(unreadable, fmt.Errorf("post %s: %w", post.ID, post.Err))
			case post.Event == nil:
				retired = append(retired, post.ID)
			case w.kind.TakesPost(reflect.TypeOf(post.Event).Elem()) && w.offer(seat, post.ID):
				deliveries = append(deliveries, tick.Delivery{ID: post.ID, Seat: seat, Event: post.Event})
			}
		}
		more = len(posts) == postsAtOnce && !w.Full(seat)
	}
	if err == nil && len(retired) > 0 {
		err = w.archive.Take(ctx, retired)
	}
	return deliveries, unreadable, err
}

func (w *World) offer(seat tick.Seat, id string) bool {
	if doubt := w.archive.doubts.of(id); w.offered[seat][id] || w.Full(seat) || doubt == setAside || !w.admit(seat, id, doubt) {
		return false
	}
	if w.offered[seat] == nil {
		w.offered[seat] = map[string]bool{}
	}
	w.offered[seat][id] = true
	return true
}

// Full reports whether more posts may be waiting for a seat than it has been given.
func (w *World) Full(seat tick.Seat) bool {
	return len(w.offered[seat]) == postsAtOnce || w.trial.waiting[seat] != ""
}

// Owed reports whether the world has been given posts of its own that it has not saved as taken.
func (w *World) Owed() bool { return len(w.offered[0]) > 0 }
