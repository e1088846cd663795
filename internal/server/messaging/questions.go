package messaging

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/room"
)

// Answer is the reply to a request.
type Answer struct {
	Event any // A pointer to the reply's struct.
	Sent  tick.Moment
}

// question is a request to a world, from another world or from outside.
type question struct {
	ctx      context.Context
	to       tick.WorldID
	event    any
	sent     tick.Moment
	deadline time.Time
	done     func(Answer, error) // It is called once, unless the question is withdrawn.

	// The lock of the questions guards these.
	room   *room.Room // The room that was last asked.
	id     int64      // The number by which that room knows it.
	closed bool       // It has been finished or withdrawn.
}

// questions holds the questions that rooms have been asked, and have not answered.
type questions struct {
	mu     sync.Mutex
	lastID int64
	byRoom map[*room.Room]map[int64]*question
}

// add returns the number by which a room is to know a question.
func (qs *questions) add(q *question, asked *room.Room) int64 {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	qs.lastID++
	if q.closed {
		return qs.lastID
	}
	if qs.byRoom == nil {
		qs.byRoom = map[*room.Room]map[int64]*question{}
	}
	if qs.byRoom[asked] == nil {
		qs.byRoom[asked] = map[int64]*question{}
	}
	q.room = asked
	q.id = qs.lastID
	qs.byRoom[asked][q.id] = q
	return q.id
}

func (qs *questions) find(asked *room.Room, id int64) *question {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	return qs.byRoom[asked][id]
}

// takeAll returns the questions that a room has not answered, oldest first, and forgets the room.
func (qs *questions) takeAll(asked *room.Room) []*question {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	unanswered := qs.byRoom[asked]
	delete(qs.byRoom, asked)
	return slices.SortedFunc(maps.Values(unanswered), func(a, b *question) int { return cmp.Compare(a.id, b.id) })
}

// withdraw reports whether a question was still open. If so, its done is never called.
func (qs *questions) withdraw(q *question) bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	wasOpen := !q.closed
	q.closed = true
	delete(qs.byRoom[q.room], q.id)
	return wasOpen
}

func (qs *questions) finish(q *question, reply Answer, err error) {
	if qs.withdraw(q) {
		q.done(reply, err)
	}
}
