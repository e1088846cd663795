package room

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/server/journal"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/recording"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
)

// A run that did not end in good order leaves a journal. The world's next room replays it, and commits the
// saves that the store lacks. That ends the old run as a clean shutdown would have. The world then goes on
// from the replay's checkpoint, like one that has moved here.

const (
	// maxReplayAttempts is how many servers may die during a replay before the journal is given up.
	maxReplayAttempts = 5
	// keepTime is how long a world that goes back to its save waits for its journal to be kept.
	keepTime = 5 * time.Second
)

// fallback is the reason why a journal cannot be used. Any other error leaves it for another try.
type fallback struct{ error }

// recoverJournal replays the world's journal, if it has one, and deletes it. It reports whether it may have
// written to the store, which makes saves out of date.
func (r *Room) recoverJournal(saves *repository.WorldSaves) (wrote bool, err error) {
	entries, err := saves.Journal(r.writing())
	if err != nil || len(entries) == 0 {
		return false, err
	}
	r.crashed = true
	began := time.Now()
	data := make([][]byte, len(entries))
	for i, entry := range entries {
		data[i] = entry.Data
	}
	j, err := recording.ReadJournal(data)
	var recovery *journal.Recovery
	if err != nil {
		err = fallback{err}
	} else if j != nil {
		recovery, err = r.replay(saves, j, entries[len(entries)-1].Number+1)
	}
	if recovery != nil {
		wrote = true
		err = r.commitRecovery(saves, recovery)
	}

	cause, fellBack := errors.AsType[fallback](err)
	switch {
	case fellBack:
		r.reportFallback(j, cause.error)
	case err != nil:
		return wrote, err
	case recovery != nil:
		r.recovered = recovery.Checkpoint
		r.host.Log.Each(slog.LevelInfo, "world has been recovered from its journal",
			"world", r.Run.ID.String(), "ticks", recovery.Ticks, "commands", recovery.Commands,
			"took", time.Since(began).Round(time.Millisecond))
	}
	return wrote, r.deleteJournal()
}

// replay returns nil, nil if the store's save is newer than the journal.
func (r *Room) replay(saves *repository.WorldSaves, j *recording.Journal, nextEntry int64) (*journal.Recovery, error) {
	h, ctx := r.host, r.writing()
	suspects, err := h.Repository.Suspects(ctx, r.Run.ID)
	if err != nil {
		return nil, err
	}
	// A suspect from before the last attempt is of a tick that never ended, which is in no journal.
	if j.Attempts >= maxReplayAttempts || j.Attempts > 0 && len(suspects) > j.Suspects {
		return nil, fallback{fmt.Errorf("%d earlier replays of it did not end", j.Attempts)}
	}
	note := func(number int64, data []byte) error {
		entry := store.JournalEntry{Number: number, Data: data}
		return r.insist("a replay could not be noted", func() error { return saves.AddToJournal(ctx, entry) })
	}
	if err := note(nextEntry, recording.AttemptEntry(len(suspects))); err != nil {
		return nil, err
	}
	replayer := journal.Replayer{
		Game:     h.Game,
		Codec:    h.Repository.Codec(),
		Journal:  j,
		Stored:   saves.Stored(),
		Listened: h.Messenger.Listened,
	}
	recovery, err := replayer.Replay(ctx)
	switch {
	case errors.Is(err, journal.ErrOvertaken):
		h.Log.Each(slog.LevelInfo, "world starts from its last save, which is newer than its journal",
			"world", r.Run.ID.String())
		return nil, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fallback{err}
	}
	if err := note(nextEntry+1, recording.SurvivedEntry()); err != nil {
		return nil, err
	}
	return recovery, nil
}

func (r *Room) commitRecovery(saves *repository.WorldSaves, recovery *journal.Recovery) error {
	// These are the versions that each character must have in the store, before and after the saves.
	before, after := map[string]int64{}, map[string]int64{}
	for _, save := range recovery.Saves {
		for _, held := range save.Characters {
			if _, seen := before[held.Player]; !seen {
				before[held.Player] = held.Character.Version - 1
			}
			after[held.Player] = held.Character.Version
		}
	}
	if err := r.claimCharacters(saves, before); err != nil {
		return err
	}
	directory := r.host.Directory
	// This follows even a commit that seems to have failed, since that may yet be applied.
	defer directory.Do(func() { directory.Rewritten(after) })
	for _, save := range recovery.Saves {
		commit := func() error { return saves.Commit(r.writing(), save) }
		err := wait.Retry(r.writing(), commit, func(err error) bool {
			r.log(slog.LevelError, "a save failed", "error", err)
			return !errors.Is(err, store.ErrConflict) && !errors.Is(err, store.ErrDamaged)
		})
		if errors.Is(err, store.ErrConflict) {
			return fallback{err}
		}
		if err != nil {
			return err
		}
		r.host.Messenger.Dispatch(save.Posts)
	}
	return nil
}

// claimCharacters makes sure that the store has the given versions of some characters, and that no other
// world is about to have them.
//
// Another node may keep the seat of one, as for a spectator. That does no harm: the store names this world
// as the character's holder, so the seat comes here, and reads the character again, before it plays.
func (r *Room) claimCharacters(saves *repository.WorldSaves, versions map[string]int64) error {
	held, err := r.claim.LoadHeld(saves)
	if err != nil {
		return err
	}
	players := slices.Sorted(maps.Keys(versions))
	var areFree bool
	r.host.Directory.Do(func() { areFree = r.host.Directory.MayRewrite(r.Run, players) })
	hasChanged := func(player string) bool { return held[player] == nil || held[player].Version != versions[player] }
	if !areFree || slices.ContainsFunc(players, hasChanged) {
		return fallback{errors.New("one of its players has been elsewhere since")}
	}
	return nil
}

// reportFallback keeps a journal that cannot be used, and says so. The journal is nil if it cannot be read.
func (r *Room) reportFallback(j *recording.Journal, cause error) {
	args := []any{"world", r.Run.ID.String(), "error", cause}
	if j != nil {
		ctx, cancel := context.WithTimeout(r.writing(), keepTime)
		defer cancel()
		var where string
		keep := func() (err error) {
			where, err = r.host.Repository.KeepJournal(ctx, r.Run.ID, j.Recording)
			return err
		}
		if err := wait.Retry(ctx, keep, wait.Always); err != nil {
			where = "nowhere: " + err.Error()
		}
		args = append(args, "kept", where)
	}
	const message = "world's journal cannot be replayed, so it goes back to its last save"
	f := tick.Failure{Kind: journalFailure, Text: cause.Error(), Outcome: "the world went back to its last save"}
	r.remember(&f, message+r.Run.ID.Kind, func() string { return "" })
	r.host.Log.Each(slog.LevelError, message, args...)
}

// reseedAfterCrash gives a world other dice, since players may have seen ticks that are lost, and with those
// what its dice would roll next.
func (r *Room) reseedAfterCrash(config *world.Config, held map[string]*tick.Character) {
	crashed := r.crashed
	for _, character := range held { // A journal that has been deleted, or had not begun, leaves only this sign.
		state := resume.Of(character)
		crashed = crashed || r.host.Journals != nil && state.Present && !state.Settled && config.Checkpoint == nil
	}
	if !crashed || config.Snapshot == nil {
		return
	}
	config.Snapshot.Header.Random = [2]uint64{config.Seed, config.Instance}
	if config.Checkpoint != nil {
		config.Checkpoint.Header.Random = config.Snapshot.Header.Random
	}
}
