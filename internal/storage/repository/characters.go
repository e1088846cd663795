package repository

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// Character loads a player's character. It returns nil if they have none.
func (r *Repository) Character(ctx context.Context, player string) (*tick.Character, error) {
	character, _, err := r.Locate(ctx, player)
	return character, err
}

// Locate is Character, but also returns the world that the character is in or was travelling to.
func (r *Repository) Locate(ctx context.Context, player string) (*tick.Character, tick.WorldID, error) {
	stored, err := r.store.Character(ctx, player)
	if err != nil || stored.Version == 0 {
		return nil, tick.WorldID{}, err
	}
	character, err := r.decodeCharacter(ctx, stored)
	return character, stored.Holder, err
}

// Held loads the characters that are in the world or were travelling to it, by player. A character
// that cannot be read is left out. Its error is reported when its player logs in.
func (w *WorldSaves) Held(ctx context.Context) (map[string]*tick.Character, error) {
	stored, err := w.repo.store.Held(ctx, w.name)
	held := map[string]*tick.Character{}
	for _, c := range stored {
		character, err := w.repo.decodeCharacter(ctx, c)
		if errors.Is(err, ErrUnreadable) {
			continue
		}
		if err != nil {
			return nil, err
		}
		held[c.Player] = character
	}
	if len(held) == 0 {
		return held, err
	}
	links, err := w.repo.store.HeldLinks(ctx, w.name)
	for _, link := range links {
		if character := held[link.Player]; character != nil {
			character.Account = link.Account
		}
	}
	return held, err
}

func (r *Repository) decodeCharacter(ctx context.Context, stored store.Character) (*tick.Character, error) {
	character, err := decode(ctx, r, (*codec.Codec).DecodeCharacter, stored.Data)
	if err != nil {
		return nil, fmt.Errorf("the character of %s: %w", stored.Player, err)
	}
	character.Version = stored.Version
	return &character, nil
}

// Erase deletes a character that no world holds, and the posts to it. First it sends back the posts
// that came from a world and that the player did not send themselves. It returns those.
func (r *Repository) Erase(ctx context.Context, player string) (returned []tick.Post, err error) {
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
		returned = append(returned, moved...)
		if err != nil {
			return returned, err
		}
	}
	return returned, r.store.Commit(ctx, store.Change{Erase: ids})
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
