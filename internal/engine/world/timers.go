package world

import (
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// maxTimers is the most timers that game code can have pending in one world.
const maxTimers = 1 << 22

// After sets a timer in world time, and returns its id. The event is a pointer.
func (w *World) After(e ecs.ID, d time.Duration, event any) int64 {
	due := w.Clock().Ticks(w.tick) + w.TicksIn(d)
	return w.setTimer(rules.OnTimer, &timer{entity: e, due: due, value: event})
}

// At sets a timer for a date, and returns its id. It never fires in the tick that set it.
func (w *World) At(e ecs.ID, date time.Time, event any) int64 {
	due := date.Add(time.Millisecond - 1).UnixMilli() // Round up, so that it is never early.
	return w.setTimer(rules.OnTimer, &timer{entity: e, dated: true, due: max(due, w.date+1), value: event})
}

// setTimer checks and adds a timer that game code has asked for. It returns its id, or 0 if it was not set.
func (w *World) setTimer(trigger rules.Trigger, t *timer) int64 {
	goType := w.game.TypeOf(rules.Event, t.value).Go
	if !w.config.Kind.Handles(trigger, goType) {
		w.Mistake("nothing would handle the %v when its time comes; add a sim.%s to the world's Handlers",
			goType, trigger)
		return 0
	}
	if t.entity != 0 && !w.isAlive(t.entity) {
		// A timer on a dead entity is no mistake, since the entity's death would have cancelled it anyway.
		if w.mayBeAbsent(target{Entity: t.entity}) {
			w.warn("that call did nothing",
				"a timer was set on entity %d, which is asleep or away; check Alive first", t.entity)
		}
		return 0
	}
	if len(w.timers.byID) >= maxTimers {
		panic(ecs.LimitError(fmt.Sprintf("the world has its most timers, %d; does a timer set two more?", maxTimers)))
	}
	t.id = w.timers.newID()
	w.addTimer(t)
	w.markOwnerDirty(t)
	return t.id
}

// keepForever stores one of the engine's own values in a timer that never falls due, and returns the
// timer's id. The value is then undone, saved, exported and migrated by the code that does so for
// timers, and it sleeps, travels and dies with its owner.
//
// The timer gets the given id if that is free and not 0, and a new one otherwise.
func (w *World) keepForever(id int64, owner ecs.ID, value any) timerID {
	if id == 0 || w.timers.byID[id] != nil {
		id = w.timers.newEngineID(w.tick)
	}
	t := &timer{id: id, entity: owner, dated: true, due: math.MaxInt64, value: value}
	w.addTimer(t)
	w.markOwnerDirty(t)
	return timerID(id)
}

// Cancel stops a timer, and reports whether it was pending and awake.
func (w *World) Cancel(id int64) bool {
	t := w.timers.byID[id]
	if t == nil {
		w.removeAbsent(target{Timer: timerID(id)})
		return false
	}
	if item := w.quarantine.byEvent[timerID(id)]; item != nil {
		w.removeItem(item)
	} else {
		w.deleteTimer(t)
	}
	return true
}

func (w *World) fireTimers() {
	w.fireDue(&w.timers.byTicks, w.Clock().Ticks(w.tick))
	w.fireDue(&w.timers.byDate, w.date)
}

// fireDue fires a queue's timers in order. It stops early if a handler pauses the world.
func (w *World) fireDue(queue *timerQueue, now int64) {
	for len(*queue) > 0 && (*queue)[0].due <= now && !w.Clock().Paused {
		t := (*queue)[0]
		w.deleteTimer(t)
		w.fire(t)
	}
}

// fire runs OnTimer for a timer. If the timer is a pending request, it runs OnReply with a time-out.
func (w *World) fire(t *timer) {
	due := w.taskOf(TimerSort, t)
	due.timer = t.id
	if w.handlersOf(&due) != nil {
		w.runTask(&due)
		return
	}
	timeout := w.taskOf(ReplySort, t)
	timeout.replyError = ErrTimeout.Error()
	if w.handlersOf(&timeout) != nil {
		w.runTask(&timeout)
		return
	}
	// The timer was set in another kind of world, or by an older build.
	f := w.newFault(tick.Mistake,
		"a timer with a %v fell due, which nothing here handles; add a sim.OnTimer to the world's Handlers",
		reflect.TypeOf(t.value).Elem())
	f.Player = due.about.player
	f.Entity = uint64(due.about.entity)
	w.quarantineTask(&due, f)
}

// taskOf makes the task for a timer's event. If the timer is a character's, the task's subject is
// the player, because a character's ids differ from world to world.
func (w *World) taskOf(sort Sort, t *timer) task {
	about := subject{player: w.PlayerID(w.Root(t.entity))}
	if about.player == "" {
		about = subject{entity: t.entity, timer: t.id}
	}
	return task{sort: sort, about: about, owner: t.entity, event: t.value}
}

// addTimer is the one way in for every timer. It keeps the undo log and the engine's indexes up to date.
func (w *World) addTimer(t *timer) {
	if w.table.Logging() {
		w.table.OnRollback(func() { w.removeTimer(t) })
	}
	w.timers.add(t)
	w.absent.timerAdded(t)
	w.quarantine.timerAdded(t)
}

// removeTimer is the reverse of addTimer. It takes a timer out of memory, and marks nothing for saving.
func (w *World) removeTimer(t *timer) {
	if w.table.Logging() {
		w.table.OnRollback(func() { w.addTimer(t) })
	}
	w.timers.remove(t)
	w.absent.timerRemoved(t)
	w.quarantine.timerRemoved(t)
}

// deleteTimer removes a timer from memory, and from the store with the next save.
func (w *World) deleteTimer(t *timer) {
	w.removeTimer(t)
	w.markOwnerDirty(t)
}

func (w *World) removeTimersOf(e ecs.ID) {
	for len(w.timers.byEntity[e]) > 0 {
		w.removeTimer(w.timers.byEntity[e][0])
	}
}

// markOwnerDirty notes that the entity with which a timer is saved must be saved again.
func (w *World) markOwnerDirty(t *timer) {
	if slot, alive := w.table.Slot(t.entity); alive {
		w.markDirty(slot)
	} else {
		w.markDirty(ecs.ResourceSlot)
	}
}
