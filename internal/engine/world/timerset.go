package world

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
)

// timerID is the type of a stored field that names a timer, as sim.Timer is for games.
type timerID int

type timer struct {
	id     int64  // id is positive if game code set the timer, and negative if the engine did.
	entity ecs.ID // The timer dies with this entity. With 0, it belongs to the world.
	dated  bool
	due    int64 // due is in Unix milliseconds if the timer is dated, and otherwise in ticks of world time.
	value  any   // value is a pointer to an event.

	// retryAt is set in the item of a quarantined entity. From that tick on, its system tries it again.
	retryAt uint64

	// These are the timer's indexes in its queue, and in its entity's list.
	queueIndex, entityIndex int
}

// timers holds the pending timers. Each is in byID, in byEntity and in one of the two queues.
type timers struct {
	lastID          int64
	byID            map[int64]*timer
	byEntity        map[ecs.ID][]*timer
	byTicks, byDate timerQueue
	// onChange, unless it is nil, is called when a timer is added and when it is removed.
	onChange func(*timer)

	// newEngineID last gave out lastEngineID, in the tick engineIDTick.
	lastEngineID int64
	engineIDTick uint64
}

// find returns the timer with an id, or nil.
func (ts *timers) find(id timerID) *timer { return ts.byID[int64(id)] }

// newID returns an id for a timer of the game's.
func (ts *timers) newID() int64 {
	ts.lastID++
	return ts.lastID
}

// newEngineID returns an id for a timer of the engine's. Those are negative, and count down from a
// start that follows from the tick. So a failure does not change the ids that the game's timers get.
func (ts *timers) newEngineID(now uint64) int64 {
	if ts.engineIDTick != now {
		ts.engineIDTick = now
		ts.lastEngineID = -int64(now) << 20
	}
	ts.lastEngineID--
	for ts.byID[ts.lastEngineID] != nil {
		ts.lastEngineID--
	}
	return ts.lastEngineID
}

func (ts *timers) add(t *timer) {
	if ts.byID == nil {
		ts.byID = map[int64]*timer{}
		ts.byEntity = map[ecs.ID][]*timer{}
	}
	ts.byID[t.id] = t
	t.entityIndex = len(ts.byEntity[t.entity])
	ts.byEntity[t.entity] = append(ts.byEntity[t.entity], t)
	heap.Push(ts.queueOf(t), t)
	if ts.onChange != nil {
		ts.onChange(t)
	}
}

func (ts *timers) remove(t *timer) {
	if ts.onChange != nil {
		ts.onChange(t)
	}
	delete(ts.byID, t.id)
	heap.Remove(ts.queueOf(t), t.queueIndex)

	// Move the entity's last timer into this one's place.
	siblings := ts.byEntity[t.entity]
	last := len(siblings) - 1
	siblings[t.entityIndex] = siblings[last]
	siblings[t.entityIndex].entityIndex = t.entityIndex
	ts.byEntity[t.entity] = slices.Delete(siblings, last, last+1)
	if last == 0 {
		delete(ts.byEntity, t.entity)
	}
}

func (ts *timers) queueOf(t *timer) *timerQueue {
	if t.dated {
		return &ts.byDate
	}
	return &ts.byTicks
}

// timerQueue is a heap with the next timer on top. Timers that fall due together fire in the order
// in which they were set.
type timerQueue []*timer

func (q timerQueue) Len() int { return len(q) }

func (q timerQueue) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(q[i].due, q[j].due), cmp.Compare(q[i].id, q[j].id)) < 0
}

func (q timerQueue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].queueIndex, q[j].queueIndex = i, j
}

func (q *timerQueue) Push(t any) {
	t.(*timer).queueIndex = len(*q)
	*q = append(*q, t.(*timer))
}

func (q *timerQueue) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	*q = slices.Delete(*q, last, last+1)
	return t
}
