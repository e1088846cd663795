package repository

import (
	"cmp"
	"context"
	"errors"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// This file makes sure that no stored post waits for a receiver that does not exist. Such a post is
// sent back, or parked for an operator if that is not possible.

// Resolve returns the player whom an id stands for. That is the id itself for a player, the linked
// player for an account, and "" for an unknown id.
func (r *Repository) Resolve(ctx context.Context, id string) (string, error) {
	stored, err := r.store.Character(ctx, id)
	if err != nil || stored.Version > 0 {
		return id, err
	}
	if r.Playing != nil {
		if playing, err := r.Playing(ctx, id); playing || err != nil {
			return id, err
		}
	}
	// The player may have been saved and left since the first look.
	stored, err = r.store.Character(ctx, id)
	if err != nil || stored.Version > 0 {
		return id, err
	}
	return r.store.Linked(ctx, id)
}

// router gives posts their final addresses, and caches its look-ups.
type router struct {
	repo    *Repository
	players map[string]string // This holds the result of Resolve for each id.
}

func (r *Repository) newRouter() router { return router{r, map[string]string{}} }

// route returns a post as it is to be stored. It is addressed to the player whom its id stands for.
// If there is no such player, it is on its way back to its sender, or parked.
func (rt router) route(ctx context.Context, post tick.Post) (tick.Post, error) {
	for post.To.Player != "" && post.To != tick.Parked {
		player, err := rt.resolve(ctx, post.To.Player)
		if err != nil {
			return post, err
		}
		if player != "" {
			post.To.Player = player
			break
		}
		post = rt.repo.rules.Bounce(post, rules.NoSuchPlayer)
	}
	if post.To != tick.Parked || post.Sender == "" || post.Sender == tick.ErasedPlayer {
		return post, nil
	}
	// The sender may have been erased while the post was on its way.
	sender, err := rt.resolve(ctx, post.Sender)
	if sender == "" && err == nil {
		post.Sender = tick.ErasedPlayer
		post.Reason = rules.WithoutFailureText(post.Reason)
	}
	return post, err
}

func (rt router) resolve(ctx context.Context, id string) (string, error) {
	if player, known := rt.players[id]; known {
		return player, nil
	}
	player, err := rt.repo.Resolve(ctx, id)
	if err == nil {
		rt.players[id] = player
	}
	return player, err
}

// routeAll routes a save's posts, in place. If it is called again for the same save, the posts that
// it has already routed stay as they are.
func (w *WorldSaves) routeAll(ctx context.Context, s *tick.Save) error {
	if len(s.Posts) == 0 || w.routed == s.Number {
		return nil
	}
	rt := w.repo.newRouter()
	for _, h := range s.Characters {
		rt.players[h.Player] = h.Player
	}
	for i := range s.Posts {
		post, err := rt.route(ctx, s.Posts[i])
		if err != nil {
			return err
		}
		s.Posts[i] = post
	}
	w.routed = s.Number
	return nil
}

// redirect passes each post to an address through change, and replaces those for which change
// returns true. It returns the new posts even with an error, since a write that reported a failure
// may still have been applied.
func (r *Repository) redirect(
	ctx context.Context, to tick.Address, change func(tick.Post) (tick.Post, bool),
) (moved []tick.Post, err error) {
	rt := r.newRouter()
	err = r.eachPost(ctx, to, func(old Post) error {
		if old.Event == nil {
			return nil
		}
		post, changed := change(old.Post)
		if !changed {
			return nil
		}
		post, err := rt.route(ctx, post)
		if err != nil {
			return err
		}
		moved = append(moved, post)
		return r.store.Redirect(ctx, old.ID, r.encodePost(post))
	})
	return moved, err
}

// eachPost visits the posts to an address, oldest first. It leaves out those that visit itself has
// put there.
func (r *Repository) eachPost(ctx context.Context, to tick.Address, visit func(Post) error) error {
	left, err := r.store.CountPosts(ctx, to)
	var after int64
	for left > 0 && err == nil {
		var posts []Post
		posts, err = r.PostsTo(ctx, to, after)
		if len(posts) == 0 {
			break
		}
		for _, post := range posts[:min(len(posts), left)] {
			if err := visit(post); err != nil {
				return err
			}
			after = post.Seq
			left--
		}
	}
	return err
}

// ReturnAll sends back or parks the posts to a world that will never run. It returns them with
// their new addresses.
func (r *Repository) ReturnAll(ctx context.Context, to tick.WorldID) ([]tick.Post, error) {
	hasErasure := false
	moved, err := r.redirect(ctx, tick.Address{World: to}, func(post tick.Post) (tick.Post, bool) {
		if _, ok := post.Event.(*world.Erasure); ok {
			hasErasure = true
			return post, false
		}
		return r.rules.Bounce(post, rules.NoSuchWorld), true
	})
	if err != nil || !hasErasure {
		return moved, err
	}
	return moved, r.dropErasures(ctx, to)
}

// ErrNotParked means that no readable parked post has the given id.
var ErrNotParked = errors.New("that post is no longer parked, or this build cannot read it")

// ParkedPosts returns the oldest parked posts, and counts them all.
func (r *Repository) ParkedPosts(ctx context.Context) (oldest []tick.Post, count int, err error) {
	count, err = r.store.CountPosts(ctx, tick.Parked)
	if count == 0 || err != nil {
		return nil, 0, err
	}
	posts, err := r.PostsTo(ctx, tick.Parked, 0)
	for _, post := range posts {
		oldest = append(oldest, post.Post)
	}
	return oldest, count, err
}

// Resend sends the parked post with the given id again, or all of them if id is "". It returns them
// with their new addresses.
func (r *Repository) Resend(ctx context.Context, id string) ([]tick.Post, error) {
	moved, err := r.redirect(ctx, tick.Parked, func(post tick.Post) (tick.Post, bool) {
		return r.rules.Resend(post), id == "" || post.ID == id
	})
	if id != "" && len(moved) == 0 {
		err = cmp.Or(err, ErrNotParked)
	}
	return moved, err
}

// DropParked deletes the parked post with the given id, or all of them if id is "".
func (r *Repository) DropParked(ctx context.Context, id string) error {
	var ids []string
	err := r.eachPost(ctx, tick.Parked, func(post Post) error {
		if id == "" || post.ID == id {
			ids = append(ids, post.ID)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case id != "" && len(ids) == 0:
		return ErrNotParked
	}
	return r.DeletePosts(ctx, ids)
}
