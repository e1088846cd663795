package repository

import (
	"context"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/storage/store"
)

// sessionsAtOnce is how many sessions share a transaction.
const sessionsAtOnce = 256

// SuspendSessions keeps sessions, given by player, with characters that no running world holds. It takes those that it has dealt
// with out of the map, so after an error it can be called again. A player with no character that can be read is passed over.
func (a *Repository) SuspendSessions(ctx context.Context, sessions map[string]string) error {
	for players := range slices.Chunk(slices.Sorted(maps.Keys(sessions)), sessionsAtOnce) {
		var change store.Change
		for _, player := range players {
			stored, err := a.store.Character(ctx, player)
			if err != nil {
				return err
			}
			if character, err := a.codec.Load().DecodeCharacter(stored.Data); stored.Version > 0 && err == nil {
				resume.Suspend(&character, sessions[player])
				stored.Version, stored.Data = stored.Version+1, a.codec.Load().EncodeCharacter(character)
				change.Characters = append(change.Characters, stored)
			}
		}
		if len(change.Characters) > 0 {
			if err := a.store.Commit(ctx, change); err != nil {
				return err
			}
		}
		for _, player := range players {
			delete(sessions, player)
		}
	}
	return nil
}
