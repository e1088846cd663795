package repository

import (
	"context"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/storage/store"
)

// sessionsPerCommit is how many sessions share a transaction.
const sessionsPerCommit = 256

// SuspendSessions stores serialised sessions, given by player, in characters that no running world
// holds. It deletes each session from the map once that is committed, so it can be called again
// after an error. It skips a player who has no readable character.
func (r *Repository) SuspendSessions(ctx context.Context, sessions map[string]string) error {
	for players := range slices.Chunk(slices.Sorted(maps.Keys(sessions)), sessionsPerCommit) {
		var change store.Change
		for _, player := range players {
			stored, err := r.store.Character(ctx, player)
			if err != nil {
				return err
			}
			character, err := r.codec.Load().DecodeCharacter(stored.Data)
			if stored.Version == 0 || err != nil {
				continue
			}
			resume.Suspend(&character, sessions[player])
			stored.Version++
			stored.Data = r.codec.Load().EncodeCharacter(character)
			change.Characters = append(change.Characters, stored)
		}
		if len(change.Characters) > 0 {
			if err := r.store.Commit(ctx, change); err != nil {
				return err
			}
		}
		for _, player := range players {
			delete(sessions, player)
		}
	}
	return nil
}
