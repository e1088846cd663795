package world

import (
	"errors"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
)

// savepoint is a moment in a tick to which the world can go back. The table's log undoes components, resources and
// entities, and calls back for timers and players. The rest is a few numbers, and lists that only grow within a tick.
//
// The random state is left out on purpose. If a failed command gave its draws back, a player could see the next roll
// for nothing.
type savepoint struct {
	table     ecs.Savepoint
	lastTimer int64
	lastPost  uint64
	closing   *tick.Leave
	over      bool
	idle      bool
	finished  bool
	paused    bool
	urgent    bool

	// The lengths of the lists.
	events, departures, entered, notices, travels, requests, posts, storedPosts, touches int
}

// KeptError refuses an action, and still has its changes kept.
type KeptError struct{ error }

// Keep wraps an error in a KeptError, unless it is nil.
func Keep(err error) error {
	if err == nil {
		return nil
	}
	return KeptError{err}
}

func (e KeptError) Unwrap() error { return e.error }

// keeps reports whether an action that ended with err keeps its changes.
func keeps(err error) bool {
	if err == nil {
		return true
	}
	_, kept := errors.AsType[KeptError](err)
	return kept
}

// atomically undoes all that an action did if it returns an error, other than a KeptError.
func (w *World) atomically(action func() error) error {
	start := w.setSavepoint()
	err := action()
	w.conclude(&start, err)
	return err
}

func (w *World) setSavepoint() savepoint {
	s := savepoint{
		table: w.table.Begin(), lastTimer: w.timers.lastID, lastPost: w.lastPost,
		closing: w.closing, over: w.over, idle: w.idle, finished: w.finished, paused: w.paused,
		events: len(w.events), departures: len(w.roster.departures),
		entered: len(w.out.Entered), notices: len(w.out.ReliableMessages), travels: len(w.out.Travels),
		requests: len(w.out.Requests), posts: len(w.out.Posts),
	}
	if l := w.ledger; l != nil {
		s.urgent, s.storedPosts, s.touches = l.urgent, len(l.next.Posts), len(l.touches)
	}
	return s
}

// conclude closes the latest savepoint, for an action that ended with err.
func (w *World) conclude(s *savepoint, err error) {
	if keeps(err) {
		w.table.Commit()
	} else {
		w.rollBack(s)
	}
}

func (w *World) rollBack(s *savepoint) {
	w.table.Rollback(s.table)
	w.timers.lastID, w.lastPost = s.lastTimer, s.lastPost
	w.closing, w.over, w.paused = s.closing, s.over, s.paused
	w.idle, w.finished = s.idle, s.finished
	truncate(&w.events, s.events)
	truncate(&w.roster.departures, s.departures)
	truncate(&w.out.Entered, s.entered)
	truncate(&w.out.ReliableMessages, s.notices)
	truncate(&w.out.Travels, s.travels)
	truncate(&w.out.Requests, s.requests)
	truncate(&w.out.Posts, s.posts)
	if l := w.ledger; l != nil {
		l.urgent = s.urgent
		l.untouch(s.touches)
		truncate(&l.next.Posts, s.storedPosts)
	}
}

// workSince measures how much has been done since a savepoint that is still open.
func (w *World) workSince(s *savepoint) int {
	work := w.table.Changes(s.table) + len(w.events) - s.events + len(w.out.ReliableMessages) - s.notices
	work += len(w.out.Posts) - s.posts + len(w.out.Travels) - s.travels
	return work + int(w.lastPost-s.lastPost)
}

func truncate[T any](list *[]T, length int) { *list = slices.Delete(*list, length, len(*list)) }
