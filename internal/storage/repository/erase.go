package repository

import (
	"context"
	"slices"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/store"
)

// Erase deletes a character that no world holds, and the posts to it. First it sends back the posts
// that came from a world and that the player did not send themselves. It also tells the worlds
// whose quarantine names the player to drop those items. It returns the posts that it has sent.
func (r *Repository) Erase(ctx context.Context, player string) (sent []tick.Post, err error) {
	ids, err := r.idsOf(ctx, player)
	if err != nil {
		return nil, err
	}
	if err := r.copyBan(ctx, ids); err != nil {
		return nil, err
	}
	bounce := func(post tick.Post) (tick.Post, bool) {
		nobodyToReturnTo := post.From.IsZero() || post.Sender == player
		return r.rules.Bounce(post, rules.NoSuchPlayer), !nobodyToReturnTo
	}
	for _, id := range ids {
		moved, err := r.redirect(ctx, tick.Address{Player: id}, bounce)
		sent = append(sent, moved...)
		if err != nil {
			return sent, err
		}
	}
	erasures, err := r.sendErasures(ctx, player)
	sent = append(sent, erasures...)
	if err != nil {
		return sent, err
	}
	if err := r.eraseParked(ctx, ids); err != nil {
		return sent, err
	}
	suspects, err := r.suspectsNaming(ctx, player)
	if err != nil {
		return sent, err
	}
	return sent, r.store.Commit(ctx, store.Change{Erase: ids, Taken: suspects})
}

// eraseParked deletes the parked posts that a player sent, and those to them that have nobody to go
// back to. Any other post to them is its sender's, so it stays, without the player's id.
func (r *Repository) eraseParked(ctx context.Context, ids []string) error {
	var deleted []string
	err := r.eachPost(ctx, tick.Parked, func(post Post) error {
		toPlayer := slices.Contains(ids, post.Addressee.Player)
		cannotGoBack := post.From.IsZero() || post.Event == nil || post.Sender == tick.ErasedPlayer
		if slices.Contains(ids, post.Sender) || toPlayer && cannotGoBack {
			deleted = append(deleted, post.ID)
			return nil
		}
		if !toPlayer {
			return nil
		}
		kept := post.Post
		kept.ID += "+"
		kept.Addressee.Player = tick.ErasedPlayer
		return r.store.Redirect(ctx, post.ID, r.encodePost(kept))
	})
	if err != nil || len(deleted) == 0 {
		return err
	}
	return r.DeletePosts(ctx, deleted)
}

// suspectsNaming returns the ids of the notes about calls that were made on a player's behalf.
func (r *Repository) suspectsNaming(ctx context.Context, player string) (ids []string, err error) {
	err = r.eachPost(ctx, tick.Suspects, func(post Post) error {
		if note, ok := post.Event.(*world.Quarantined); ok && note.Call.Player == player {
			ids = append(ids, post.ID)
		}
		return nil
	})
	return ids, err
}

// idsOf returns a player's id, followed by that of their linked account if they have one.
func (r *Repository) idsOf(ctx context.Context, player string) ([]string, error) {
	account, err := r.store.LinkedTo(ctx, player)
	if account == "" {
		return []string{player}, err
	}
	return []string{player, account}, err
}

// copyBan copies a ban on one of a player's ids to the other, so that both stay banned once the
// link between them is erased.
func (r *Repository) copyBan(ctx context.Context, ids []string) error {
	ban, err := store.LongestBan(ctx, r.store, ids)
	if err != nil || ban.Player == "" {
		return err
	}
	for _, id := range ids {
		if id == ban.Player {
			continue
		}
		copied := ban
		copied.Player = id
		if err := r.store.Ban(ctx, copied); err != nil {
			return err
		}
	}
	return nil
}
