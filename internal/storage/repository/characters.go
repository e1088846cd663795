package repository

import (
	"context"
	"errors"
	"fmt"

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
