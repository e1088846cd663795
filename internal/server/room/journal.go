package room

import (
	"context"
	"log/slog"
	"sync"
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
	j.Close(how == players.Closed)
	if how == players.Closed || r.writing().Err() != nil {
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

// ForgetInJournals waits until no journal of this node's names an erased player, or for forgetTime.
func (h *Host) ForgetInJournals(ctx context.Context, player string) {
	ctx, cancel := context.WithTimeout(ctx, forgetTime)
	defer cancel()
	var renewals sync.WaitGroup
	for _, r := range h.snapshot() {
		if j := r.journal.Load(); j != nil && j.Names(player) {
			renewals.Go(func() {
				if !j.Renew(ctx) {
					select { // Its world has ended, and deletes or replays the journal.
					case <-r.gone:
					case <-ctx.Done():
					}
				}
			})
		}
	}
	renewals.Wait()
}
