package scheduler

import (
	"cmp"
	"slices"
	"time"
)

// Manual is an [Executor] with no goroutines, whose clock moves only when it is told to. The same
// calls therefore always give the same ticks in the same order.
type Manual struct {
	now     time.Time
	tickAt  time.Time // When the running tick was due. It is zero between ticks.
	runners []*Runner // The runners whose worlds are open, oldest first.
	tasks   []func()
	timers  []*manualTimer
}

type manualTimer struct {
	due  time.Time
	task func()
}

// NewManual makes an executor whose clock stands at the given time.
func NewManual(now time.Time) *Manual { return &Manual{now: now} }

// Now returns the time that the clock was last set to. It stands still during Advance.
func (m *Manual) Now() time.Time { return m.now }

// TickTime returns the time at which the running tick was due, or between ticks the same as Now.
func (m *Manual) TickTime() time.Time { return m.tickClock() }

func (m *Manual) tickClock() time.Time { return cmp.Or(m.tickAt, m.now) }

// Go queues a task for RunTasks.
func (m *Manual) Go(task func()) { m.tasks = append(m.tasks, task) }

// After queues a task for RunTasks once the clock has passed the delay.
func (m *Manual) After(delay time.Duration, task func()) (cancel func() bool) {
	timer := &manualTimer{m.tickClock().Add(delay), task}
	m.timers = append(m.timers, timer)
	return func() bool {
		i := slices.Index(m.timers, timer)
		if i >= 0 {
			m.timers = slices.Delete(m.timers, i, i+1)
		}
		return i >= 0
	}
}

// Workers is always 1, so that what a test does never depends on its machine.
func (m *Manual) Workers() int { return 1 }

// Parallel runs the parts in order.
func (m *Manual) Parallel(parts int, do func(part int)) {
	for part := range parts {
		do(part)
	}
}

// RunTasks runs the queued tasks, and those that they queue.
func (m *Manual) RunTasks() {
	for len(m.tasks) > 0 {
		task := m.tasks[0]
		m.tasks = m.tasks[1:]
		task()
	}
}

// Advance runs the ticks that are due before a time, one world after another, and calls afterTick
// after each. It then sets the clock to that time, and queues the tasks of the timers that are due.
func (m *Manual) Advance(to time.Time, afterTick func()) {
	deadline := to.Add(-time.Microsecond) // Each world rounds its ticks' times for itself.
	for _, r := range slices.Clone(m.runners) {
		for r.slot.scheduled && r.pacer.due.Before(deadline) {
			m.tickAt = r.pacer.due
			if r.Inbox.Idle() && m.tickAt.Before(m.now) {
				m.tickAt = m.now
			}
			r.slot.scheduled = false
			r.takeTurn(m.tickAt)
			m.tickAt = time.Time{}
			afterTick()
		}
	}
	m.now = to
	m.timers = slices.DeleteFunc(m.timers, func(timer *manualTimer) bool {
		due := !timer.due.After(to)
		if due {
			m.Go(timer.task)
		}
		return due
	})
}

func (m *Manual) align(now time.Time, _ time.Duration) time.Time { return now }

// start makes the world at once, so that a test can look into it before its first tick.
func (m *Manual) start(r *Runner) {
	m.runners = append(m.runners, r)
	r.createWorld()
	m.wake(r)
}

func (m *Manual) wake(r *Runner) { r.slot.scheduled = true }

func (m *Manual) endTurn(r *Runner, again bool) {
	r.slot.scheduled = r.slot.scheduled || again
	if r.closed || r.abandoned() {
		r.slot.scheduled = false
		m.runners = slices.DeleteFunc(m.runners, func(other *Runner) bool { return other == r })
	}
}
