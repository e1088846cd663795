package room

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/server/journal"
	"github.com/orrery/orrery/internal/server/players"
)

// forgetTime is how long an erasure waits for the journals that name the player to be replaced.
const forgetTime = 10 * time.Second

// startJournal comes before the first tick of a saved world, on a server that keeps journals.
func (r *Room) startJournal(config world.Config) {
	h := r.host
	j := h.Journals.New(journal.Config{
		World:            world.Config{Kind: config.Kind, Key: config.Key, MovementInterval: config.MovementInterval},
		Codec:            h.Repository.Codec(),
		Context:          r.writing(),
		Serial:           r.saver.saves.Stored().Serial,
		FirstID:          r.ids.First,
		CheckpointPeriod: h.CheckpointPeriod,
		Inbox:            r.runner.Inbox,
		OnInterrupted: func(why error) {
			r.log(slog.LevelError, "the journal cannot be written, so commands wait for saves", "error", why)
		},
	})
	r.results = journal.NewResults(j)
	r.runner.Recorders = append(r.runner.Recorders, j)
	r.journal.Store(j)
}

// closeJournal follows the room's last save.
func (r *Room) closeJournal(how players.Ending) {
	j := r.journal.Load()
	if j == nil {
		return
	}
	hasEntries, needsScrub := j.Close()
	if !hasEntries || r.writing().Err() != nil {
		return
	}
	if how == players.Closed {
		// A journal that is left behind is older than the save, and the world's next run deletes it.
		if r.deleteJournal() == nil && needsScrub {
			_ = r.insist("journals could not be scrubbed", func() error { return r.host.Repository.ScrubJournals(r.writing()) })
		}
		return
	}
	var occupied bool
	r.host.Directory.Do(func() { occupied = r.host.Directory.IsOccupied(r.Run) })
	if occupied && !r.stopped {
		return // The world's next run follows at once, and replays the journal.
	}
	saves, _, err := r.host.Repository.Load(r.writing(), r.Run.Kind, r.Run.ID.Key)
	if err == nil {
		_, err = r.recoverJournal(saves)
	}
	if err != nil {
		r.log(slog.LevelError, "the journal of a failed world could not be read", "error", err)
	}
}

func (r *Room) deleteJournal() error {
	return r.insist("a journal could not be deleted", func() error {
		return r.host.Repository.DeleteJournal(r.writing(), r.Run.ID)
	})
}

// ForgetInJournals waits until no journal of this node's worlds names an erased player.
func (h *Host) ForgetInJournals(ctx context.Context, player string) error {
	ctx, cancel := context.WithTimeout(ctx, forgetTime)
	defer cancel()
	for again := true; again && ctx.Err() == nil; {
		var anyEnded atomic.Bool
		var waits sync.WaitGroup
		for _, r := range h.snapshot() {
			if r.mayHaveInJournal(player) {
				waits.Go(func() {
					if ended := r.forgetInJournal(ctx, player); ended {
						anyEnded.Store(true)
					}
				})
			}
		}
		waits.Wait()
		again = anyEnded.Load() // A world that has failed leaves its journal to its next room.
	}
	if ctx.Err() != nil {
		return fmt.Errorf("a world's journal may still have the player; erase again: %w", ctx.Err())
	}
	return nil
}

// mayHaveInJournal allows for the journal of an earlier run, which a world that is loading may yet keep.
func (r *Room) mayHaveInJournal(player string) bool {
	select {
	case <-r.opened:
		j := r.journal.Load()
		return j != nil && j.Names(player)
	default:
		return r.saver != nil
	}
}

// forgetInJournal reports whether the room ended in place of renewing its journal.
func (r *Room) forgetInJournal(ctx context.Context, player string) (ended bool) {
	select {
	case <-r.opened:
	case <-ctx.Done():
		return false
	}
	if !r.mayHaveInJournal(player) || r.journal.Load().Renew(ctx) {
		return false
	}
	select {
	case <-r.gone:
	case <-ctx.Done():
	}
	return true
}
