package room

import (
	"errors"
	"log/slog"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/repository"
)

// open is a room's first task. It either starts the world or ends the room.
func (r *Room) open() {
	started := r.claim.Acquire() && r.load()
	close(r.opened)
	if started {
		r.tasks.start()
	} else {
		r.cleanUp()
	}
}

// load reads the world and starts it. If it reports false, the room has ended.
func (r *Room) load() bool {
	snapshot, held, err := r.read()
	if err != nil {
		r.failToLoad(err)
		return false
	}
	isNew := snapshot == nil && len(held) == 0
	if isNew && r.endIfOver() {
		return false
	}
	err = r.insist("ids could not be reserved", func() (err error) {
		r.ids, err = r.host.Repository.ReserveIDs(r.writing(), r.Run.ID, snapshot)
		return err
	})
	if err != nil {
		r.end(players.Unloaded)
		return false
	}
	r.start(snapshot, held)
	return true
}

// read returns what the world starts from, and the characters that it holds. An Unsaved world starts
// from nothing, unless it has moved here.
func (r *Room) read() (snapshot *tick.Snapshot, held map[string]*tick.Character, err error) {
	if r.saver != nil {
		r.host.Outage.Outlast(r.writing(), func() (failed bool) {
			snapshot, held, err = r.saver.load()
			return err != nil
		})
		return snapshot, held, err
	}
	r.host.Directory.Do(func() {
		if r.Run.Incoming != nil {
			snapshot = &r.Run.Incoming.Snapshot
			r.Run.Incoming = nil
		}
	})
	return snapshot, nil, nil
}

func (r *Room) failToLoad(err error) {
	if errors.Is(err, repository.ErrUnreadable) && r.claim.PassOn() {
		return
	}
	r.log(slog.LevelError, "world could not be loaded, and its save has been left as it is", "error", err)
	r.end(players.Unloaded)
	if r.NeededByStore { // Nobody changes this once the room has ended.
		r.host.Messenger.OpenLater(r.Run.ID)
	}
}

// endIfOver ends a world that is not in the store, if it is one that only players may start.
func (r *Room) endIfOver() (over bool) {
	r.host.Directory.Do(func() { over = r.host.Directory.CloseIfOver(r.Run) })
	if !over {
		return false
	}
	if r.saver != nil {
		r.host.Messenger.ReturnPosts(r.writing(), r.Run.ID)
	}
	r.end(players.Closed)
	return true
}

func (r *Room) start(snapshot *tick.Snapshot, held map[string]*tick.Character) {
	h := r.host
	config := world.Config{
		Kind:     r.Run.Kind,
		Key:      r.Run.ID.Key,
		Snapshot: snapshot,
		FirstID:  r.ids.First,
		Listened: h.Messenger.Listened,
	}
	config.MovementInterval = int(h.MovementInterval * time.Duration(config.Kind.TickRate) / time.Second)
	config.Checkpoint = r.takeCheckpoint(snapshot)
	config.Moved = config.Checkpoint != nil
	config.Seed, config.Instance = h.Seeds(r.Run)
	r.reseedAfterCrash(&config, held)
	r.blockSuspects()
	h.Directory.Do(func() {
		r.claim.DropForeign(held)
		h.Directory.Opened(r.Run, held)
	})
	if h.Recordings != nil {
		r.recorder = h.Recordings.Record(config, h.Log)
		r.runner.Recorders = append(r.runner.Recorders, r.recorder)
	}
	if h.Journals != nil && r.saver != nil {
		r.startJournal(config)
	}
	r.runner.Start(h.Game, config, publisher{r})
}
