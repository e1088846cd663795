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
	if _, err := r.eraseParked(ctx, ids, anyPost); err != nil {
		return sent, err
	}
	suspects, err := r.suspectsNaming(ctx, player)
	if err != nil {
		return sent, err
	}
	if err := r.store.Commit(ctx, store.Change{Erase: ids, Taken: suspects}); err != nil {
		return sent, err
	}
	// A post that was parked while the character still existed has kept the player's id.
	changed, err := r.eraseParked(ctx, ids, anyPost)
	if err != nil || !changed {
		return sent, err
	}
	// This deletes nothing, but has the store clear the old copies of rows from its files.
	return sent, r.store.Commit(ctx, store.Change{Erase: []string{tick.ErasedPlayer}})
}

func anyPost(Post) bool { return true }

// eraseParked takes a player out of the parked posts that match. A post that somebody else has a
// claim to stays, without the player's id. The others are deleted.
func (r *Repository) eraseParked(
	ctx context.Context, ids []string, matches func(Post) bool,
) (changed bool, err error) {
	var deleted []string
	err = r.eachPost(ctx, tick.Parked, func(post Post) error {
		fromPlayer := slices.Contains(ids, post.Sender)
		toPlayer := slices.Contains(ids, post.Addressee.Player)
		if !fromPlayer && !toPlayer || !matches(post) {
			return nil
		}
		changed = true
		kept := post.Post
		kept.ID += "+"
		kept.Reason = rules.WithoutFailureText(kept.Reason)
		if fromPlayer {
			kept.Sender = tick.ErasedPlayer
		}
		if toPlayer {
			kept.Addressee.Player = tick.ErasedPlayer
		}
		if !r.isOwedToSomebody(kept) {
			deleted = append(deleted, post.ID)
			return nil
		}
		return r.store.Redirect(ctx, post.ID, r.encodePost(kept))
	})
	if err != nil || len(deleted) == 0 {
		return changed, err
	}
	return changed, r.DeletePosts(ctx, deleted)
}

// isOwedToSomebody reports whether a parked post from or to an erased player is worth keeping. Its
// sender is only the player whose call was running, so its contents may well be the addressee's.
func (r *Repository) isOwedToSomebody(post tick.Post) bool {
	switch {
	case post.Event == nil:
		return false
	case post.Addressee.Player == tick.ErasedPlayer:
		return !post.From.IsZero() && post.Sender != tick.ErasedPlayer // It can go back.
	}
	return r.rules.TypeOf(rules.Event, post.Event).Has(rules.Durable)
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
