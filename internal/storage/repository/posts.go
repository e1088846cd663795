package repository

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	// postsAtOnce is how many stored posts a world is given for one address, until it has saved that it took them.
	postsAtOnce = 256
	// maxWaiting is how many posts may wait for one address before the outside is refused. A world never is, since
	// its post may carry an item.
	maxWaiting = 10_000
)

// Post is a stored post. Its Event is nil if the type is retired or Err is set.
type Post struct {
	tick.Post
	Seq int64
	Err error
}

func (a *Repository) encodePost(post tick.Post) store.Post {
	from := post.From
	post.From = tick.WorldID{} // The store has columns for it.
	return store.Post{ID: post.ID, From: from, To: post.To, Data: a.codec.Load().EncodePost(post.Envelope, post.Event)}
}

// SendPost stores a post from outside any world.
func (a *Repository) SendPost(ctx context.Context, post tick.Post) error {
	waiting, err := a.store.CountPosts(ctx, post.To)
	if err != nil {
		return err
	}
	if waiting >= maxWaiting {
		return fmt.Errorf("%d posts are already waiting there", waiting)
	}
	return a.store.Commit(ctx, store.Change{Posts: []store.Post{a.encodePost(post)}})
}

// StorePosts stores posts that have left a world without a save, in one transaction. None is for a player.
func (a *Repository) StorePosts(ctx context.Context, posts []tick.Post) error {
	var change store.Change
	for _, post := range posts {
		change.Posts = append(change.Posts, a.encodePost(post))
	}
	return a.store.Commit(ctx, change)
}

// PostsTo returns the next posts to an address, oldest first.
func (a *Repository) PostsTo(ctx context.Context, to tick.Address, afterSeq int64) ([]Post, error) {
	stored, err := a.store.Posts(ctx, to, afterSeq, postsAtOnce)
	posts := make([]Post, len(stored))
	for i, p := range stored {
		post, err := decode(ctx, a, (*codec.Codec).DecodePost, p.Data)
		post.ID, post.To, post.From = p.ID, to, p.From
		posts[i] = Post{Post: post, Seq: p.Seq, Err: err}
	}
	return posts, err
}

// DeletePosts deletes posts that no world has to answer for.
func (a *Repository) DeletePosts(ctx context.Context, ids []string) error {
	return a.store.Commit(ctx, store.Change{Taken: ids})
}

// Suspects returns the notes of the calls that were running in a world when they ended a server.
func (a *Repository) Suspects(ctx context.Context, in tick.WorldID) (notes []tick.Delivery, err error) {
	err = a.each(ctx, tick.Suspects, func(post Post) error {
		if note, ok := post.Event.(*world.Quarantined); ok && (post.From == in || note.Fingerprints(in)) {
			notes = append(notes, tick.Delivery{ID: post.ID, Event: post.Event})
		}
		return nil
	})
	return notes, err
}

// Posts returns the stored posts that the world is to handle or return, and has not been given: its own if seat is 0,
// or else a player's. It is called between commits, so a post is either still stored or no longer offered, and comes once.
// Those that it returns count as given, even with an error.
func (w *WorldSaves) Posts(ctx context.Context, seat tick.Seat, player string) (deliveries []tick.Delivery, unreadable, err error) {
	if seat == 0 {
		return w.postsTo(ctx, 0, tick.Address{World: w.name})
	}
	ids, err := w.archive.idsOf(ctx, player) // A post may have been stored for an account before it was linked.
	for _, id := range ids {
		more, moreUnreadable, moreErr := w.postsTo(ctx, seat, tick.Address{Player: id})
		deliveries, unreadable, err = append(deliveries, more...), errors.Join(unreadable, moreUnreadable), errors.Join(err, moreErr)
	}
	return deliveries, unreadable, err
}

func (w *WorldSaves) postsTo(ctx context.Context, seat tick.Seat, to tick.Address) (deliveries []tick.Delivery, unreadable, err error) {
	var retired []string
	for after, more := int64(0), true; more && err == nil; {
		var posts []Post
		posts, err = w.archive.PostsTo(ctx, to, after)
		for _, post := range posts {
			after = post.Seq
			switch {
			case post.Err != nil:
				unreadable = errors.Join(unreadable, fmt.Errorf("post %s: %w", post.ID, post.Err))
			case post.Event == nil:
				retired = append(retired, post.ID)
			case !w.archive.rules.Waits(post.Post, w.kind) && w.offer(seat, post.ID):
				deliveries = append(deliveries, tick.Delivery{ID: post.ID, Seat: seat, Event: post.Event, Envelope: post.Envelope})
			}
		}
		more = len(posts) == postsAtOnce && !w.Full(seat)
	}
	if err == nil && len(retired) > 0 {
		err = w.archive.DeletePosts(ctx, retired)
	}
	return deliveries, unreadable, err
}

func (w *WorldSaves) offer(seat tick.Seat, id string) bool {
	if w.offered[seat][id] || w.Full(seat) {
		return false
	}
	if w.offered[seat] == nil {
		w.offered[seat] = map[string]bool{}
	}
	w.offered[seat][id] = true
	return true
}

// Full reports whether more posts may be waiting for a seat than it has been given.
func (w *WorldSaves) Full(seat tick.Seat) bool { return len(w.offered[seat]) == postsAtOnce }

// HasUnhandledPosts reports whether the world has been given posts of its own that it has not saved as taken.
func (w *WorldSaves) HasUnhandledPosts() bool { return len(w.offered[0]) > 0 }
