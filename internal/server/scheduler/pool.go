package scheduler

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/prefetch"
)

const (
	// replaceTime is how long a due world waits for busy workers before new ones are started.
	replaceTime = 2 * time.Millisecond
	// yieldTime is how long a worker runs before it gives other goroutines a chance.
	yieldTime = time.Millisecond
	// alarmTime is how late the timer may be before the alarm goes off.
	alarmTime = 2 * time.Millisecond
	// phases is how many moments of each tick period worlds tick at. Worlds that share a moment wake
	// the process together and send in one burst, which costs much less than one at a time.
	phases = 4
)

// Pool is the [Executor] of a server. It runs any number of worlds on about one goroutine for each
// processor, since going from world to world on one stack costs much less than waking a goroutine
// for each. Workers start when a world is due and end when none is. Workers that a slow world holds
// up are replaced, so that it delays no other world.
type Pool struct {
	size  int
	burst Burst
	epoch time.Time // The durations below count from this time.
	lost  atomic.Int32

	mu         sync.Mutex // It is never held while a world runs, and no lock is taken under it.
	queue      runQueue
	generation uint64        // It goes up when the workers are replaced.
	workers    int           // How many workers this generation has.
	lastTaken  time.Duration // When a worker last took a world.
	timer      *time.Timer   // It starts a worker.
	timerDue   time.Duration // When the timer fires, if it is armed.
	armed      bool
	alarm      *alarm // It backs the timer up while there is no worker. It may be nil.
}

// slot is a runner's place in its executor's schedule. In a pool, the pool's lock guards it.
type slot struct {
	at        time.Duration // When its next turn is, if it is scheduled.
	scheduled bool
	available bool // It has started, and no worker has it, so it may be in the run queue.
}

// Burst is told when each worker starts and ends, since publishers send many updates in between.
type Burst interface {
	BeginBurst()
	EndBurst()
}

// NewPool makes a pool. It needs no stopping, since it has no goroutine unless a world is due. The
// burst may be nil.
func NewPool(burst Burst) *Pool {
	return &Pool{size: runtime.GOMAXPROCS(0), burst: burst, epoch: time.Now()}
}

// UseAlarm keeps ticks on time during garbage collections, until the result is called. It cannot be
// used with a fake clock.
func (p *Pool) UseAlarm() (stop func()) {
	a := startAlarm()
	if a == nil {
		return func() {}
	}
	p.setAlarm(a)
	return func() {
		p.setAlarm(nil)
		a.stop()
	}
}

func (p *Pool) setAlarm(a *alarm) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.alarm = a
}

// Now reads the machine's clock.
func (p *Pool) Now() time.Time { return time.Now() }

// Go runs a task on a goroutine of its own.
func (p *Pool) Go(task func()) { go task() }

// After runs a task on a goroutine of its own after a delay.
func (p *Pool) After(delay time.Duration, task func()) (cancel func() bool) {
	return time.AfterFunc(delay, task).Stop
}

// LostCores counts the abandoned ticks that are still running. Each may be using a whole core.
func (p *Pool) LostCores() int { return int(p.lost.Load()) }

func (p *Pool) elapsed() time.Duration { return time.Since(p.epoch) }

func (p *Pool) tickClock() time.Time { return time.Now() }

func (p *Pool) align(now time.Time, period time.Duration) time.Time {
	inSecond := time.Duration(now.Nanosecond())
	return now.Add(inSecond.Round(period/phases) - inSecond)
}

func (p *Pool) start(r *Runner) {
	r.watchdog.lostCores = &p.lost
	p.release(r, true, time.Now())
}

func (p *Pool) wake(r *Runner) {
	now := p.elapsed()
	p.mu.Lock()
	defer p.mu.Unlock()
	slot := &r.slot
	if slot.scheduled && slot.at <= now {
		return
	}
	slot.at = now
	slot.scheduled = true
	if slot.available {
		p.enqueue(r)
	}
}

func (p *Pool) endTurn(r *Runner, again bool) { p.release(r, again, r.pacer.due) }

// release makes a runner available to workers. If again is set, its next turn is at the given time,
// unless it has been woken meanwhile.
func (p *Pool) release(r *Runner, again bool, at time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	slot := &r.slot
	if again && !slot.scheduled {
		slot.at = at.Sub(p.epoch)
		slot.scheduled = true
	}
	slot.available = true
	if slot.scheduled {
		p.enqueue(r)
	}
}

func (p *Pool) enqueue(r *Runner) {
	p.queue.push(turn{r.slot.at, r.number, r})
	p.arm()
}

// arm sees that a worker is started by the time that another may be needed.
func (p *Pool) arm() {
	if len(p.queue) == 0 {
		return
	}
	at := p.queue[0].at
	if p.workers >= p.size {
		at = max(at, p.lastTaken+replaceTime)
	}
	if p.armed && p.timerDue <= at {
		return
	}
	wait := at - p.elapsed()
	if p.workers == 0 && wait > 0 {
		p.alarmIn(wait + alarmTime)
	}
	switch {
	case wait <= 0:
		// Two timers that fire as they are set crash the race detector under testing/synctest.
		go p.work()
	case p.timer == nil:
		p.timer = time.AfterFunc(wait, p.work)
	default:
		p.timer.Reset(wait)
	}
	p.timerDue = at
	p.armed = true
}

// alarmIn sets the alarm, if there is one. A delay of 0 turns it off.
func (p *Pool) alarmIn(delay time.Duration) {
	if p.alarm != nil {
		p.alarm.set(delay)
	}
}

// work is a worker's life. It ends at once if no worker is needed.
func (p *Pool) work() {
	generation, needed := p.addWorker()
	if !needed {
		return
	}
	defer p.removeWorker(generation) // This also runs if game code calls runtime.Goexit.
	if p.burst != nil {
		p.burst.BeginBurst()
		defer p.burst.EndBurst()
	}
	heading := new(goroutineHeading())
	guard := startMemoryGuard()
	defer guard.stop()
	lastYield := p.elapsed()
	for {
		now := p.elapsed()
		if now-lastYield >= yieldTime {
			runtime.Gosched()
			now = p.elapsed()
			lastYield = now
		}
		r := p.take(generation, now)
		if r == nil {
			return
		}
		r.stackHeading.Store(heading)
		guard.runner.Store(r)
		r.takeTurn(p.epoch.Add(now))
	}
}

func (p *Pool) addWorker() (generation uint64, needed bool) {
	now := p.elapsed()
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.arm()
	p.armed = false
	if !p.queue.due(now) {
		return 0, false
	}
	if p.workers >= p.size {
		if now-p.lastTaken < replaceTime {
			return 0, false
		}
		// Every worker is held up. Each ends when its world lets it go.
		p.generation++
		p.workers = 0
	}
	if p.workers == 0 {
		p.alarmIn(0)
	}
	p.workers++
	p.lastTaken = now
	return p.generation, true
}

func (p *Pool) removeWorker(generation uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if generation == p.generation {
		p.workers--
		p.armed = p.armed && p.workers > 0 // The last worker sets the timer anew, and the alarm with it.
		p.arm()
	}
}

// take returns the runner that is most overdue, or nil. It prefetches the runner after that.
func (p *Pool) take(generation uint64, now time.Duration) *Runner {
	p.mu.Lock()
	defer p.mu.Unlock()
	for generation == p.generation && p.queue.due(now) {
		next := p.queue.pop()
		slot := &next.runner.slot
		if !slot.scheduled || !slot.available || slot.at != next.at {
			continue // The runner was woken after this turn was queued, and has had an earlier one.
		}
		slot.scheduled = false
		slot.available = false
		p.lastTaken = now
		p.arm()
		if p.queue.due(now) {
			prefetch.Fetch(p.queue[0].runner)
		}
		return next.runner
	}
	return nil
}
