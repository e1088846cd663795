package world

import (
	"cmp"
	"container/heap"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// maxTimers is the most that game code can have pending in one world.
const maxTimers = 1 << 22

type timer struct {
	id     int64
	entity ecs.ID // it dies with this entity; 0 is the world
	dated  bool
	due    int64 // Unix milliseconds if dated, else world time in ticks
	value  any   // a pointer to an event

	retryAt uint64 // of an entity in quarantine: the tick from which its system tries it again

	queueIndex, entityIndex int
}

// timers holds the pending timers. Each is in byID, in byEntity and in one queue.
type timers struct {
	lastID          int64
	byID            map[int64]*timer
	byEntity        map[ecs.ID][]*timer
	byTicks, byDate timerQueue
	toggled         func(*timer) // if not nil, is told of each timer as it comes and as it goes
}

// After sets a timer in world time, and returns its id.
func (w *World) After(e ecs.ID, d time.Duration, value any) int64 {
	return w.setTimer(rules.OnTimer, &timer{entity: e, due: w.Clock().Ticks(w.tick) + w.TicksIn(d), value: value})
}

// At sets a timer for a date, and returns its id. It never fires in the tick that set it.
func (w *World) At(e ecs.ID, date time.Time, value any) int64 {
	due := date.Add(time.Millisecond - 1).UnixMilli() // rounded up, so that it is never early
	return w.setTimer(rules.OnTimer, &timer{entity: e, dated: true, due: max(due, w.date+1), value: value})
}

func (w *World) setTimer(trigger rules.Trigger, t *timer) int64 {
	goType := reflect.TypeOf(t.value).Elem()
	w.game.MustType(rules.Event, goType)
	if w.handlers(occasion{trigger, goType}) == nil {
		w.Mistake("nothing would handle the %v when its time comes; add a sim.%s to the world's Handlers", goType, trigger)
		return 0
	}
	if _, alive := w.table.Slot(t.entity); !alive && t.entity != 0 {
		if w.mayBeAbsent(target{Entity: t.entity}) {
			w.warn("that call did nothing", "a timer was set on entity %d, which is asleep or away; check Alive first", t.entity)
		}
		return 0 // if it is dead, that would have cancelled the timer
	}
	if len(w.timers.byID) >= maxTimers {
		panic(ecs.LimitError(fmt.Sprintf("the world has its most timers, %d; does a timer set two more?", maxTimers)))
	}
	w.timers.lastID++
	t.id = w.timers.lastID
	w.addTimer(t)
	w.touchOwner(t)
	return t.id
}

// Cancel stops a timer, and reports whether it was pending and awake.
func (w *World) Cancel(id int64) bool {
	t := w.timers.byID[id]
	if item := w.quarantine.byEvent[timerID(id)]; item != nil && t != nil {
		w.removeItem(item)
	} else if t != nil {
		w.removeTimer(t)
		w.touchOwner(t)
	} else {
		w.removeAbsent(target{Timer: timerID(id)})
	}
	return t != nil
}

// touchOwner notes that a timer's entity must be saved again.
func (w *World) touchOwner(t *timer) {
	if slot, alive := w.table.Slot(t.entity); alive {
		w.touch(slot)
	} else {
		w.touch(ecs.ResourceSlot)
	}
}

func (w *World) fireTimers() {
	w.fireDue(&w.timers.byTicks, w.Clock().Ticks(w.tick))
	w.fireDue(&w.timers.byDate, w.date)
}

func (w *World) fireDue(queue *timerQueue, now int64) {
	for len(*queue) > 0 && (*queue)[0].due <= now && !w.Clock().Paused {
		t := (*queue)[0]
		w.removeTimer(t)
		w.touchOwner(t)
		w.fire(t)
	}
}

// fire handles a timer, or the time-out of a request.
func (w *World) fire(t *timer) {
	due := w.taskOf(TimerSort, t)
	due.timer = t.id
	if w.handlersOf(&due) != nil {
		w.perform(&due)
		return
	}
	timeout := w.taskOf(ReplySort, t)
	timeout.replyError = ErrTimeout.Error()
	if w.handlersOf(&timeout) != nil {
		w.perform(&timeout)
		return
	}
	// It was set in another kind of world, or by an older build.
	f := w.newFault(tick.Mistake, "a timer with a %v fell due, which nothing here handles; add a sim.OnTimer to the world's Handlers", reflect.TypeOf(t.value).Elem())
	f.Player = due.about.player
	w.hold(&due, f)
}

// taskOf names a character's timer by its player, since its ids are others in each world.
func (w *World) taskOf(sort Sort, t *timer) task {
	about := subject{player: w.PlayerID(w.Root(t.entity))}
	if about.player == "" {
		about = subject{entity: t.entity, timer: t.id}
	}
	return task{sort: sort, about: about, owner: t.entity, event: t.value}
}

// Every timer comes and goes through these two, which keep the undo log and the indexes of the engine's own.

func (w *World) addTimer(t *timer) {
	if w.table.Logging() {
		w.table.OnRollback(func() { w.removeTimer(t) })
	}
	w.timers.add(t)
	w.absent.index(t, true)
	if item := itemOf(t); item != nil {
		w.quarantine.add(t, item)
	}
}

func (w *World) removeTimer(t *timer) {
	if w.table.Logging() {
		w.table.OnRollback(func() { w.addTimer(t) })
	}
	w.timers.remove(t)
	w.absent.index(t, false)
	if item := itemOf(t); item != nil {
		w.quarantine.remove(t, item)
	}
}

func (w *World) cancelAll(e ecs.ID) {
	for len(w.timers.byEntity[e]) > 0 {
		w.removeTimer(w.timers.byEntity[e][0])
	}
}

func (ts *timers) add(t *timer) {
	if ts.byID == nil {
		ts.byID, ts.byEntity = map[int64]*timer{}, map[ecs.ID][]*timer{}
	}
	ts.byID[t.id] = t
	t.entityIndex = len(ts.byEntity[t.entity])
	ts.byEntity[t.entity] = append(ts.byEntity[t.entity], t)
	heap.Push(ts.queueOf(t), t)
	if ts.toggled != nil {
		ts.toggled(t)
	}
}

func (ts *timers) remove(t *timer) {
	if ts.toggled != nil {
		ts.toggled(t)
	}
	delete(ts.byID, t.id)
	heap.Remove(ts.queueOf(t), t.queueIndex)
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

// timerQueue is a heap with the next timer on top. Timers that fall due together fire in the order they were set.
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
