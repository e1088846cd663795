package room

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/metrics"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
)

// StallTime is how long a save may take before its world pauses itself.
const StallTime = 30 * time.Second

// saver is a saved world's way to the store. Its commits and its fetches of posts are tasks in the
// room's queue, so they never overlap.
type saver struct {
	room     *Room
	saves    *repository.WorldSaves
	posts    postFetcher
	sectors  sectorLoader
	lag      saveLag
	isNew    bool // The store did not have the world.
	lostSave bool // A save was given up, so no later one may be committed.

	mu        sync.Mutex
	flushed   uint64        // The highest Flush of a save that has been committed.
	onFlushed chan struct{} // It is closed and replaced when flushed goes up.
}

func newSaver(r *Room) *saver {
	s := &saver{room: r, onFlushed: make(chan struct{})}
	s.posts = postFetcher{wanted: map[tick.Seat]string{}, incomplete: map[tick.Seat]string{}}
	s.sectors.tasks.host = r.host
	return s
}

// load reads the world, and the characters that it holds. It also puts the world's posts in its inbox,
// since a world that closes in its first tick would otherwise be opened for them again and again.
func (s *saver) load() (snapshot *tick.Snapshot, held map[string]*tick.Character, err error) {
	r := s.room
	s.saves, snapshot, err = r.host.Repository.Load(r.writing(), r.Run.Kind, r.Run.ID.Key)
	if err != nil {
		return nil, nil, err
	}
	wrote, err := r.recoverJournal(s.saves)
	if wrote && err == nil {
		s.saves, snapshot, err = r.host.Repository.Load(r.writing(), r.Run.Kind, r.Run.ID.Key)
	}
	if err != nil {
		return nil, nil, err
	}
	held, err = r.claim.LoadHeld(s.saves)
	if err != nil {
		return nil, nil, err
	}
	s.isNew = snapshot == nil
	if r.Run.Kind.TakesPosts() {
		r.FetchPosts()
	}
	s.fetchPosts()
	return snapshot, held, nil
}

// take is given each tick by the publisher, and never waits.
func (s *saver) take(out *tick.Out) {
	if save := out.Save; save != nil {
		s.room.tasks.add(func() { s.lostSave = s.lostSave || !s.commit(save) })
	}
	if len(out.Loads) > 0 {
		s.loadSectors(out.Loads)
	}
}

// commit tries a save until it succeeds, conflicts, or a shutdown runs out of time.
func (s *saver) commit(save *tick.Save) bool {
	if save.Delete && save.Number == 1 && s.isNew {
		return s.commitFirstAndLast(save)
	}
	r, began := s.room, time.Now()
	defer s.watchForStall()()
	defer s.lag.time(began, r.meter)()

	if j := r.journal.Load(); j != nil {
		j.AwaitSync(save)
	}
	retried := false
	try := func() error { return s.saves.Commit(r.writing(), save) }
	err := wait.Retry(r.writing(), try, func(err error) bool {
		retried = true
		if r.meter != nil {
			r.meter.SaveFailures.Add(1)
		}
		r.log(slog.LevelError, "a save failed", "error", err)
		return !errors.Is(err, store.ErrConflict)
	})
	if err != nil {
		r.Abandon(err)
		return false
	}
	if took := time.Since(began); retried || took >= StallTime {
		r.log(slog.LevelInfo, "world is being saved again", "after", took.Round(time.Millisecond))
	}
	s.committed(save)
	return true
}

// commitFirstAndLast commits the only save of a world that ends before it was ever stored. Such a save
// leaves no world behind, so a store could not tell its retry from its first try, and would write its
// posts again. The world is therefore first stored as it was before its first tick.
func (s *saver) commitFirstAndLast(save *tick.Save) bool {
	blank := tick.Save{Number: 1, Header: save.Header}
	blank.Header.Tick = 0
	blank.Header.Now = 0
	blank.Header.Paused = false
	last := *save
	last.Number = 2
	return s.commit(&blank) && s.commit(&last)
}

// watchForStall counts the save as stalled from StallTime on, until the result is called.
func (s *saver) watchForStall() (done func()) {
	h := s.room.host
	cancel := h.Executor.After(StallTime, func() {
		h.stalled.Add(1)
		s.room.log(slog.LevelError, "world has not been saved for 30 s, and is paused until it is")
	})
	return func() {
		if !cancel() {
			h.stalled.Add(-1)
		}
	}
}

// committed tells all who waited for a save.
func (s *saver) committed(save *tick.Save) {
	r, h := s.room, s.room.host
	if j := r.journal.Load(); j != nil {
		j.Committed(save)
	}
	r.runner.Inbox.Saved(save.Number)
	h.Directory.Do(func() { h.Directory.Saved(r.Run, save) })
	h.Messenger.Dispatch(save.Posts)
	if save.Delete && save.Header.Retained {
		r.log(slog.LevelInfo, "the game has closed a world, which is deleted with what durable posts had brought it")
	}
	s.fetchRemainingPosts(save)

	s.mu.Lock()
	defer s.mu.Unlock()
	if save.Flush > s.flushed {
		s.flushed = save.Flush
		close(s.onFlushed)
		s.onFlushed = make(chan struct{})
	}
}

// Save waits until all that has happened in the world so far is in the store, or never will be.
func (r *Room) Save(ctx context.Context) error {
	s := r.saver
	if s == nil {
		return nil
	}
	wanted := r.runner.Inbox.Flush()
	for {
		s.mu.Lock()
		flushed, onFlushed := s.flushed, s.onFlushed
		s.mu.Unlock()
		if flushed >= wanted {
			return nil
		}
		select {
		case <-onFlushed:
		case <-r.gone:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// saveLag times a world's saves. Any goroutine may read it.
type saveLag struct {
	began atomic.Pointer[time.Time] // It is nil unless a save is in flight.
	took  atomic.Int64              // How long the last save took.
}

// time follows a save from its beginning, until the result is called. The meter may be nil.
func (l *saveLag) time(began time.Time, meter *metrics.Kind) (done func()) {
	l.began.Store(&began)
	return func() {
		took := time.Since(began)
		l.took.Store(int64(took))
		l.began.Store(nil)
		if meter != nil {
			meter.Saves.Add(took)
		}
	}
}

func (l *saveLag) read() (inFlight bool, lag time.Duration) {
	began := l.began.Load()
	took := time.Duration(l.took.Load())
	if began == nil {
		return false, took
	}
	return true, max(took, time.Since(*began))
}
