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
	// postPageSize is how many stored posts are read at once. It is also the most that a world is
	// given for one address before it has saved that it handled them.
	postPageSize = 256
	// maxWaitingPosts is how many posts may wait for one address before posts from outside any
	// world are refused. A world's post is never refused, since it may carry an item.
	maxWaitingPosts = 10_000
)

// Post is a stored post. Its Event is nil if the type is retired or Err is set.
type Post struct {
	tick.Post
	Seq int64
	Err error
}

func (r *Repository) encodePost(post tick.Post) store.Post {
	from := post.From
	post.From = tick.WorldID{} // The store has columns for it.
	data := r.codec.Load().EncodePost(post.Envelope, post.Event)
	return store.Post{ID: post.ID, From: from, To: post.To, Data: data}
}

// SendPost stores a post from outside any world.
func (r *Repository) SendPost(ctx context.Context, post tick.Post) error {
	waiting, err := r.store.CountPosts(ctx, post.To)
	if err != nil {
		return err
	}
	if waiting >= maxWaitingPosts {
		return fmt.Errorf("%d posts are already waiting there", waiting)
	}
	return r.store.Commit(ctx, store.Change{Posts: []store.Post{r.encodePost(post)}})
}

// StorePosts stores, in one transaction, posts that have left a world without a save. None of them
// may be addressed to a player.
func (r *Repository) StorePosts(ctx context.Context, posts []tick.Post) error {
	var change store.Change
	for _, post := range posts {
		change.Posts = append(change.Posts, r.encodePost(post))
	}
	return r.store.Commit(ctx, change)
}

// PostsTo returns the next posts to an address, oldest first.
func (r *Repository) PostsTo(ctx context.Context, to tick.Address, afterSeq int64) ([]Post, error) {
	stored, err := r.store.Posts(ctx, to, afterSeq, postPageSize)
	posts := make([]Post, len(stored))
	for i, p := range stored {
		post, err := decode(ctx, r, (*codec.Codec).DecodePost, p.Data)
		post.ID = p.ID
		post.To = to
		post.From = p.From
		posts[i] = Post{Post: post, Seq: p.Seq, Err: err}
	}
	return posts, err
}

// DeletePosts deletes posts outside of any world's save.
func (r *Repository) DeletePosts(ctx context.Context, ids []string) error {
	return r.store.Commit(ctx, store.Change{Taken: ids})
}

// Suspects returns the stored notes about calls of game code that were running in a world when a
// server died.
func (r *Repository) Suspects(ctx context.Context, in tick.WorldID) (notes []tick.Delivery, err error) {
	err = r.eachPost(ctx, tick.Suspects, func(post Post) error {
		note, ok := post.Event.(*world.Quarantined)
		if ok && (post.From == in || note.Fingerprints(in)) {
			notes = append(notes, tick.Delivery{ID: post.ID, Event: post.Event})
		}
		return nil
	})
	return notes, err
}

// Posts returns the stored posts that the world must handle or return, and has not yet been given.
// Those are the world's own if seat is 0, and otherwise the player's. unreadable reports the posts
// that could not be decoded.
//
// It must be called between commits. Then each post is either still stored and marked as offered,
// or gone from both, so none is delivered twice. The posts that it returns count as given, even if
// it also returns an error.
func (w *WorldSaves) Posts(
	ctx context.Context, seat tick.Seat, player string,
) (deliveries []tick.Delivery, unreadable, err error) {
	if seat == 0 {
		return w.postsTo(ctx, 0, tick.Address{World: w.name})
	}
	// A post may have been stored for an account before that was linked to the player.
	ids, err := w.repo.idsOf(ctx, player)
	for _, id := range ids {
		more, moreUnreadable, moreErr := w.postsTo(ctx, seat, tick.Address{Player: id})
		deliveries = append(deliveries, more...)
		unreadable = errors.Join(unreadable, moreUnreadable)
		err = errors.Join(err, moreErr)
	}
	return deliveries, unreadable, err
}

// postsTo is Posts for one address. It deletes the posts whose type is retired.
func (w *WorldSaves) postsTo(
	ctx context.Context, seat tick.Seat, to tick.Address,
) (deliveries []tick.Delivery, unreadable, err error) {
	var retired []string
	var after int64
	for {
		var posts []Post
		posts, err = w.repo.PostsTo(ctx, to, after)
		for _, post := range posts {
			after = post.Seq
			switch {
			case post.Err != nil:
				unreadable = errors.Join(unreadable, fmt.Errorf("post %s: %w", post.ID, post.Err))
			case post.Event == nil:
				retired = append(retired, post.ID)
			case w.repo.rules.Waits(post.Post, w.kind):
				// The post stays in the store until its player is in a world that handles it.
			case w.canOffer(seat, post.ID):
				if err := w.repo.finishErasure(ctx, post); err != nil {
					return deliveries, unreadable, err
				}
				w.markOffered(seat, post.ID)
				deliveries = append(deliveries,
					tick.Delivery{ID: post.ID, Seat: seat, Event: post.Event, Envelope: post.Envelope})
			}
		}
		if err != nil || len(posts) < postPageSize || w.Full(seat) {
			break
		}
	}
	if err == nil && len(retired) > 0 {
		err = w.repo.DeletePosts(ctx, retired)
	}
	return deliveries, unreadable, err
}

// canOffer reports whether a post is new to the world, and the seat has room for another.
func (w *WorldSaves) canOffer(seat tick.Seat, id string) bool {
	return !w.offered[seat][id] && !w.Full(seat)
}

func (w *WorldSaves) markOffered(seat tick.Seat, id string) {
	if w.offered[seat] == nil {
		w.offered[seat] = map[string]bool{}
	}
	w.offered[seat][id] = true
}

// Full reports whether a seat has been given as many posts as it may have at once. If so, more may
// be waiting in the store.
func (w *WorldSaves) Full(seat tick.Seat) bool { return len(w.offered[seat]) == postPageSize }

// HasUnhandledPosts reports whether the world has been given posts of its own that no committed
// save has marked as handled.
func (w *WorldSaves) HasUnhandledPosts() bool { return len(w.offered[0]) > 0 }
