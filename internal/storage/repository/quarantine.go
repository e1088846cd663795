package repository

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/store"
)

// This file lets Erase find the worlds whose quarantine names a player, without reading them all.
// Such a world's save also stores an erasure, which is a post that waits at a holding address. Erase
// sends it on to the world. The world is then opened for it on whichever node, even after a crash.

// sentErasurePrefix starts the id of an erasure that is on its way to its world.
const sentErasurePrefix = "erasure-"

// holdingAddress is where the erasures for a player wait.
func holdingAddress(player string) tick.Address {
	return tick.Address{Player: "_quarantine " + player}
}

func (w *WorldSaves) heldErasure(player string) tick.Post {
	return tick.Post{
		ID:       fmt.Sprintf("quarantine %q %q", w.name.String(), player),
		To:       holdingAddress(player),
		Event:    &world.Erasure{Player: player},
		Envelope: tick.Envelope{From: w.name},
	}
}

// quarantinedAfter returns the players whom the world's quarantine names once a save is committed.
func (w *WorldSaves) quarantinedAfter(s *tick.Save) map[string]bool {
	if s.Delete {
		return nil
	}
	for _, row := range s.Rows {
		if !row.Home.Placed && row.Block == 0 { // This row has the world's own timers.
			return world.QuarantinedPlayers(row.Entities)
		}
	}
	return w.quarantined
}

// addErasures adds to a save's change what keeps one erasure waiting for each of the given players.
func (w *WorldSaves) addErasures(change *store.Change, players map[string]bool) {
	handledErasure := slices.ContainsFunc(change.Taken, func(id string) bool {
		return strings.HasPrefix(id, sentErasurePrefix)
	})
	if handledErasure {
		// This deletes nothing, but has the store clear the old copies of rows from its files.
		change.Erase = []string{tick.ErasedPlayer}
	}
	for _, player := range slices.Sorted(maps.Keys(players)) {
		// An erased player may have come back, and so need another erasure.
		if !w.quarantined[player] || handledErasure {
			change.Posts = append(change.Posts, w.repo.encodePost(w.heldErasure(player)))
		}
	}
	change.Taken = slices.Clip(change.Taken) // It is the save's own slice.
	for _, player := range slices.Sorted(maps.Keys(w.quarantined)) {
		if !players[player] {
			change.Taken = append(change.Taken, w.heldErasure(player).ID)
		}
	}
}

// sendErasures sends the erasures that wait for a player on to their worlds, and returns them.
func (r *Repository) sendErasures(ctx context.Context, player string) ([]tick.Post, error) {
	return r.redirect(ctx, holdingAddress(player), func(post tick.Post) (tick.Post, bool) {
		post.ID = sentErasurePrefix + rand.Text()
		post.To = tick.Address{World: post.From}
		return post, true
	})
}

// finishErasure is called for each post that a world is about to be given, or never will be. The
// world may have been deleted since an erasure was sent, and have parked the player's items then.
func (r *Repository) finishErasure(ctx context.Context, post Post) error {
	erasure, ok := post.Event.(*world.Erasure)
	if !ok {
		return nil
	}
	// The player may have come back since, so only what came from that quarantine is touched.
	wasQuarantined := func(parked Post) bool {
		return parked.From == post.From && parked.Addressee == tick.Address{World: post.From}
	}
	_, err := r.eraseParked(ctx, []string{erasure.Player}, wasQuarantined)
	return err
}

// dropErasures deletes the erasures for a world that will never run, if it is no longer stored.
// Those for a world of a retired kind stay, in case a later build runs it again.
func (r *Repository) dropErasures(ctx context.Context, to tick.WorldID) error {
	return r.eachPost(ctx, tick.Address{World: to}, func(post Post) error {
		if _, ok := post.Event.(*world.Erasure); !ok {
			return nil
		}
		stored, _, err := r.store.World(ctx, to)
		if err != nil || stored.Serial > 0 {
			return err
		}
		if err := r.finishErasure(ctx, post); err != nil {
			return err
		}
		return r.DeletePosts(ctx, []string{post.ID})
	})
}
