package repository

import (
	"cmp"
	"context"
	"errors"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// This file sees that a stored post is never left where nobody will ever take it.

// Resolve returns the player whom an id stands for, which for a linked account is its guest, or "" if the id is nobody's.
func (a *Repository) Resolve(ctx context.Context, id string) (string, error) {
	stored, err := a.store.Character(ctx, id)
	if err != nil || stored.Version > 0 {
		return id, err
	}
	if a.Playing != nil {
		if playing, err := a.Playing(ctx, id); playing || err != nil {
			return id, err
		}
	}
	// The player may have been saved and left since the first look.
	stored, err = a.store.Character(ctx, id)
	if err != nil || stored.Version > 0 {
		return id, err
	}
	return a.store.Linked(ctx, id)
}

// router addresses posts, and remembers whom it has looked up.
type router struct {
	archive *Repository
	players map[string]string // What Resolve gave, by id.
}

func (a *Repository) newRouter() router { return router{a, map[string]string{}} }

// route returns a post as it is to be stored: for the player whom its id stands for, or else on its way back, or parked.
func (r router) route(ctx context.Context, post tick.Post) (tick.Post, error) {
	for post.To.Player != "" && post.To != tick.Parked {
		player, known := r.players[post.To.Player]
		if !known {
			var err error
			player, err = r.archive.Resolve(ctx, post.To.Player)
			if err != nil {
				return post, err
			}
			r.players[post.To.Player] = player
		}
		if player != "" {
			post.To.Player = player
			break
		}
		post = r.archive.rules.Bounce(post, rules.NoSuchPlayer)
	}
	return post, nil
}

// routeAll addresses a save's posts, in place. Those that it has dealt with stay as they are if it is called again.
func (w *WorldSaves) routeAll(ctx context.Context, s *tick.Save) error {
	if len(s.Posts) == 0 || w.routed == s.Number {
		return nil
	}
	r := w.archive.newRouter()
	for _, h := range s.Characters {
		r.players[h.Player] = h.Player
	}
	for i := range s.Posts {
		post, err := r.route(ctx, s.Posts[i])
		if err != nil {
			return err
		}
		s.Posts[i] = post
	}
	w.routed = s.Number
	return nil
}

// redirect puts another post in the place of each one to an address for which change gives one. It returns those, even
// with an error, since a write that has failed may have gone through.
func (a *Repository) redirect(ctx context.Context, to tick.Address, r router, change func(tick.Post) (tick.Post, bool)) (moved []tick.Post, err error) {
	err = a.each(ctx, to, func(old Post) error {
		if old.Event == nil {
			return nil
		}
		post, changed := change(old.Post)
		if !changed {
			return nil
		}
		post, err := r.route(ctx, post)
		if err != nil {
			return err
		}
		moved = append(moved, post)
		return a.store.Redirect(ctx, old.ID, a.encodePost(post))
	})
	return moved, err
}

// each visits the posts to an address, oldest first. It leaves out those that visit itself has put there.
func (a *Repository) each(ctx context.Context, to tick.Address, visit func(Post) error) error {
	left, err := a.store.CountPosts(ctx, to)
	for after := int64(0); left > 0 && err == nil; {
		var posts []Post
		posts, err = a.PostsTo(ctx, to, after)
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

// ReturnAll sends back, or parks, the posts to a world that will never run. It returns them as they then are.
func (a *Repository) ReturnAll(ctx context.Context, to tick.WorldID) ([]tick.Post, error) {
	return a.redirect(ctx, tick.Address{World: to}, a.newRouter(), func(post tick.Post) (tick.Post, bool) {
		return a.rules.Bounce(post, rules.NoSuchWorld), true
	})
}

// Erase deletes a character that no world holds, and the posts to it. Those that worlds sent for anyone else go back
// first, and it returns them.
func (a *Repository) Erase(ctx context.Context, player string) (returned []tick.Post, err error) {
	ids, err := a.idsOf(ctx, player)
	if err != nil {
		return nil, err
	}
	if err := a.spreadBan(ctx, ids); err != nil {
		return nil, err
	}
	for _, id := range ids {
		moved, err := a.redirect(ctx, tick.Address{Player: id}, a.newRouter(), func(post tick.Post) (tick.Post, bool) {
			theirs := post.From.IsZero() || post.Sender == player
			return a.rules.Bounce(post, rules.NoSuchPlayer), !theirs
		})
		returned = append(returned, moved...)
		if err != nil {
			return returned, err
		}
	}
	return returned, a.store.Commit(ctx, store.Change{Erase: ids})
}

// idsOf returns a player's id, and that of the account which is linked to them if there is one.
func (a *Repository) idsOf(ctx context.Context, player string) ([]string, error) {
	account, err := a.store.LinkedTo(ctx, player)
	if account == "" {
		return []string{player}, err
	}
	return []string{player, account}, err
}

// spreadBan puts a ban on one of a player's ids on the other too, so that it outlasts the link between them.
func (a *Repository) spreadBan(ctx context.Context, ids []string) error {
	ban, err := store.LongestBan(ctx, a.store, ids)
	for _, id := range ids {
		if err == nil && ban.Player != "" && id != ban.Player {
			err = a.store.Ban(ctx, store.Ban{Player: id, Reason: ban.Reason, Since: ban.Since, Until: ban.Until})
		}
	}
	return err
}

// ErrNotParked means that no parked post that can be used has an id.
var ErrNotParked = errors.New("that post is no longer parked, or this build cannot read it")

// ParkedPosts returns the oldest parked posts, and counts them all.
func (a *Repository) ParkedPosts(ctx context.Context) (oldest []tick.Post, count int, err error) {
	count, err = a.store.CountPosts(ctx, tick.Parked)
	if count == 0 || err != nil {
		return nil, 0, err
	}
	posts, err := a.PostsTo(ctx, tick.Parked, 0)
	for _, post := range posts {
		oldest = append(oldest, post.Post)
	}
	return oldest, count, err
}

// Resend sends the parked post with an id again, or with "" all of them. It returns them as they then are.
func (a *Repository) Resend(ctx context.Context, id string) ([]tick.Post, error) {
	moved, err := a.redirect(ctx, tick.Parked, a.newRouter(), func(post tick.Post) (tick.Post, bool) {
		return a.rules.Resend(post), id == "" || post.ID == id
	})
	if id != "" && len(moved) == 0 {
		err = cmp.Or(err, ErrNotParked)
	}
	return moved, err
}

// DropParked deletes the parked post with an id, or with "" all of them.
func (a *Repository) DropParked(ctx context.Context, id string) error {
	var ids []string
	err := a.each(ctx, tick.Parked, func(post Post) error {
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
	return a.DeletePosts(ctx, ids)
}
