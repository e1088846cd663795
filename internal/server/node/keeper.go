package node

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
)

// pauseNotice is when a world that cannot save pauses itself.
const pauseNotice = 30 * time.Second

// keeper is a room's way to the store. On the room's goroutine it commits saves and fetches posts, in turn.
type keeper struct {
	room   *room
	saves  *repository.WorldSaves
	queue  chan *tick.Save // has room for the one in flight and the last
	wake   chan struct{}
	loader loader
	lag    saveLag

	mu      sync.Mutex
	alerts  map[tick.Seat]string // the addresses that may have posts; seat 0 is the world, and others name their player
	flushed uint64
	saved   chan struct{} // closed and replaced when flushed goes up

	behind map[tick.Seat]string // the addresses that have more posts than were fetched
	unread bool                 // the last fetch of the world's own failed
	isNew  bool                 // the store did not have the world
}

func newKeeper(r *room) *keeper {
	return &keeper{
		room: r, queue: make(chan *tick.Save, 2), wake: make(chan struct{}, 1), loader: loader{wake: make(chan struct{}, 1)},
		alerts: map[tick.Seat]string{}, behind: map[tick.Seat]string{}, saved: make(chan struct{}),
	}
}

// load also puts the world's posts in its inbox. A world that closes in its first tick would otherwise be opened for
// them again and again.
func (k *keeper) load() (snapshot *tick.Snapshot, held map[string]*tick.Character, err error) {
	r := k.room
	k.saves, snapshot, err = r.node.archive.Load(r.saving, r.kind, r.id.Key)
	if err == nil && r.term != nil {
		held, err = r.node.cluster.claimHeld(r)
	} else if err == nil {
		held, err = k.saves.Held(r.saving)
	}
	if err == nil {
		k.isNew = snapshot == nil
		if r.kind.TakesPosts() {
			k.alert(0, "")
		}
		k.fetchPosts()
	}
	return snapshot, held, err
}

// take is given each tick by the follower, and never waits.
func (k *keeper) take(out *tick.Out) {
	if out.Save != nil {
		k.queue <- out.Save
	}
	k.loader.ask(out.Loads)
}

// run works until the world has ended, and reports whether every save that it handed over was committed.
func (k *keeper) run() (saved bool) {
	r := k.room
	if r.kind.Large {
		ctx, cancel := context.WithCancel(r.saving)
		var loading sync.WaitGroup
		loading.Go(func() { k.loader.run(ctx, r, k.saves) })
		defer loading.Wait()
		defer cancel()
	}
	saved = true
	for {
		select {
		case save := <-k.queue:
			saved = saved && k.commit(save)
		case <-k.wake:
			k.fetchPosts()
		case <-r.ended:
			for range len(k.queue) {
				saved = saved && k.commit(<-k.queue)
			}
			return saved
		}
	}
}

// commit tries until it succeeds, or a shutdown runs out of time.
func (k *keeper) commit(save *tick.Save) bool {
	if save.Delete && save.Number == 1 && k.isNew {
		// A store cannot tell the retry of such a save from its first try, since it leaves no world behind, and would
		// write its posts again. So the world is first stored as it was before its first tick.
		blank, last := tick.Save{Number: 1, Header: save.Header}, *save
		blank.Header.Tick, blank.Header.Now, blank.Header.Paused, last.Number = 0, 0, false, 2
		return k.commit(&blank) && k.commit(&last)
	}
	r, n, began := k.room, k.room.node, time.Now()
	slow := time.AfterFunc(pauseNotice, func() {
		n.stalled.Add(1)
		n.log.Limited(slog.LevelError, "world has not been saved for 30 s, and is paused until it is", r.id.Kind, "world", r.id.String())
	})
	defer func() {
		if !slow.Stop() {
			n.stalled.Add(-1)
		}
	}()
	defer k.lag.time(began, r.counts)()
	failed := false
	err := retry(r.saving, func() error { return k.saves.Commit(r.saving, save) }, func(err error) bool {
		failed = true
		if r.counts != nil {
			r.counts.SaveFailures.Add(1)
		}
		n.log.Limited(slog.LevelError, "a save failed", r.id.Kind, "world", r.id.String(), "error", err)
		return !errors.Is(err, store.ErrConflict)
	})
	if err != nil {
		r.runner.Abandon(err)
		return false
	}
	if took := time.Since(began); failed || took >= pauseNotice {
		n.log.Limited(slog.LevelInfo, "world is being saved again", r.id.Kind, "world", r.id.String(), "after", took.Round(time.Millisecond))
	}
	k.committed(save)
	return true
}

// committed tells all who waited for a save.
func (k *keeper) committed(save *tick.Save) {
	r, n := k.room, k.room.node
	r.runner.Inbox.Saved(save.Number)
	for _, holding := range save.Characters {
		if holding.Leaving {
			delete(k.behind, holding.Seat)
		}
	}
	n.locked(func() { n.directory.Saved(r.place, save) })
	n.dispatch(save.Posts)
	if save.Delete && save.Header.Retained {
		n.log.Limited(slog.LevelInfo, "world is over, and has been deleted with what durable posts had brought it", r.id.Kind, "world", r.id.String())
	}
	for seat, player := range k.behind {
		delete(k.behind, seat)
		k.alert(seat, player)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if save.Flush > k.flushed {
		close(k.saved)
		k.flushed, k.saved = save.Flush, make(chan struct{})
	}
}

// flush waits until all that has happened in the world so far is in the store, or never will be.
func (k *keeper) flush(ctx context.Context) error {
	for wanted := k.room.runner.Inbox.Flush(); ; {
		k.mu.Lock()
		flushed, saved := k.flushed, k.saved
		k.mu.Unlock()
		if flushed >= wanted {
			return nil
		}
		select {
		case <-saved:
		case <-k.room.gone:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
