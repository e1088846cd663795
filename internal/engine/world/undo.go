package world

import (
	"errors"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
)

// savepoint is a moment in a tick to which the world can go back. The table's log undoes components,
// resources and entities, and has callbacks that undo timers and players. The rest of the state is
// a few values, and lists that only grow during a tick.
//
// The random state is left out on purpose. If a failed command gave its draws back, a player could
// look at the next roll for free.
type savepoint struct {
	table       ecs.Savepoint
	lastTimer   int64
	lastPost    uint64
	closing     closing
	paused      bool
	saveUrgent  bool
	saveHasJoin bool

	// These are the lengths of the lists.
	events, departures, entered, messages, travels, requests, posts, storedPosts, dirtyMarks, saveWaiters int
}

// KeptError refuses an action, but does not undo it.
type KeptError struct{ error }

// Keep wraps an error in a KeptError. It returns nil for nil.
func Keep(err error) error {
	if err == nil {
		return nil
	}
	return KeptError{err}
}

func (e KeptError) Unwrap() error { return e.error }

// keepsChanges reports whether an action that ended with err keeps its changes.
func keepsChanges(err error) bool {
	if err == nil {
		return true
	}
	_, kept := errors.AsType[KeptError](err)
	return kept
}

// atomically runs an action, and undoes all of it if it returns an error other than a KeptError.
func (w *World) atomically(action func() error) error {
	start := w.openSavepoint()
	err := action()
	w.closeSavepoint(&start, err)
	return err
}

func (w *World) openSavepoint() savepoint {
	s := savepoint{
		table:      w.table.Begin(),
		lastTimer:  w.timers.lastID,
		lastPost:   w.lastPost,
		closing:    w.closing,
		paused:     w.paused,
		events:     len(w.events),
		departures: len(w.roster.departures),
		entered:    len(w.out.Entered),
		messages:   len(w.out.ReliableMessages),
		travels:    len(w.out.Travels),
		requests:   len(w.out.Requests),
		posts:      len(w.out.Posts),
	}
	if w.saves != nil {
		s.saveUrgent = w.saves.urgent
		s.saveHasJoin = w.saves.hasJoin
		s.saveWaiters = len(w.saves.early.waiting)
		s.storedPosts = len(w.saves.next.Posts)
		s.dirtyMarks = len(w.saves.dirty.markLog)
	}
	return s
}

// closeSavepoint commits or rolls back the latest savepoint, for an action that ended with err.
func (w *World) closeSavepoint(s *savepoint, err error) {
	if keepsChanges(err) {
		w.table.Commit()
	} else {
		w.rollBack(s)
	}
}

func (w *World) rollBack(s *savepoint) {
	w.table.Rollback(s.table)
	w.timers.lastID = s.lastTimer
	w.lastPost = s.lastPost
	w.closing = s.closing
	w.paused = s.paused
	truncate(&w.events, s.events)
	truncate(&w.roster.departures, s.departures)
	truncate(&w.out.Entered, s.entered)
	truncate(&w.out.ReliableMessages, s.messages)
	truncate(&w.out.Travels, s.travels)
	truncate(&w.out.Requests, s.requests)
	truncate(&w.out.Posts, s.posts)
	if w.saves != nil {
		w.saves.urgent = s.saveUrgent
		w.saves.hasJoin = s.saveHasJoin
		truncate(&w.saves.early.waiting, s.saveWaiters)
		w.saves.dirty.rollBackMarks(s.dirtyMarks)
		truncate(&w.saves.next.Posts, s.storedPosts)
	}
}

// workSince measures how much has been done since a savepoint that is still open.
func (w *World) workSince(s *savepoint) int {
	return w.table.Changes(s.table) +
		(len(w.events) - s.events) +
		(len(w.out.ReliableMessages) - s.messages) +
		(len(w.out.Posts) - s.posts) +
		(len(w.out.Travels) - s.travels) +
		int(w.lastPost-s.lastPost)
}

func truncate[T any](list *[]T, length int) { *list = slices.Delete(*list, length, len(*list)) }
