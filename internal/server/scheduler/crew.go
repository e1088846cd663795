package scheduler

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/prefetch"
)

const (
	reliefTime = 2 * time.Millisecond // that due worlds wait for busy workers, before others are started
	sharedTime = time.Millisecond     // of a worker's, between chances for other goroutines to run
)

// Pool runs any number of worlds on about one goroutine for each processor. Going from world to world on one warm
// stack costs much less than waking a goroutine for each. Workers start when a world is due and end when none is, and
// those that a slow world holds up are replaced, so that it delays no other.
type Pool struct {
	size  int
	burst Burst
	epoch time.Time // times here count from it
	lost  atomic.Int32

	mu      sync.Mutex // the last to be taken, and never held while a world runs
	agenda  agenda
	shift   uint64        // goes up when the workers are replaced
	working int           // of this shift
	taken   time.Duration // when a worker last took a world
	timer   *time.Timer
	alarm   time.Duration // when work will be called, if armed
	armed   bool
}

// booking is a runner's place in the agenda. The crew's lock guards it.
type booking struct {
	at      time.Duration // of its next visit, if booked
	booked  bool
	visited bool // a worker has it, or it has not started; it goes into the agenda afterwards
}

// Burst is told when each worker starts and ends, since followers' sends then come thick and fast.
type Burst interface {
	BeginBurst()
	EndBurst()
}

// NewPool makes a crew. It needs no stopping: without worlds it has no goroutine. burst may be nil.
func NewPool(burst Burst) *Pool {
	return &Pool{size: runtime.GOMAXPROCS(0), burst: burst, epoch: time.Now()}
}

func (c *Pool) now() time.Duration { return time.Since(c.epoch) }

// hurry has a runner visited as soon as can be.
func (c *Pool) hurry(r *Runner) {
	now := c.now()
	c.mu.Lock()
	defer c.mu.Unlock()
	if b := &r.booking; !b.booked || now < b.at {
		b.at, b.booked = now, true
		if !b.visited {
			c.enter(r)
		}
	}
}

// leave ends a visit. If again is set, the next is at that time, unless the runner has been hurried meanwhile.
func (c *Pool) leave(r *Runner, again bool, at time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	b := &r.booking
	if again && !b.booked {
		b.at, b.booked = at.Sub(c.epoch), true
	}
	b.visited = false
	if b.booked {
		c.enter(r)
	}
}

func (c *Pool) enter(r *Runner) {
	c.agenda.push(visit{r.booking.at, r.number, r})
	c.arm()
}

// arm sees that work is called by the time that another worker may be needed.
func (c *Pool) arm() {
	if len(c.agenda) == 0 {
		return
	}
	at := c.agenda[0].at
	if c.working >= c.size {
		at = max(at, c.taken+reliefTime)
	}
	if c.armed && c.alarm <= at {
		return
	}
	switch wait := at - c.now(); {
	case wait <= 0: // not by the timer: two that fire as they are set crash the race detector under testing/synctest
		go c.work()
	case c.timer == nil:
		c.timer = time.AfterFunc(wait, c.work)
	default:
		c.timer.Reset(wait)
	}
	c.alarm, c.armed = at, true
}

// work is a worker's life, if one is needed.
func (c *Pool) work() {
	shift, needed := c.signOn()
	if !needed {
		return
	}
	defer c.signOff(shift) // also if game code calls runtime.Goexit
	if c.burst != nil {
		c.burst.BeginBurst()
		defer c.burst.EndBurst()
	}
	heading := new(goroutineHeading())
	sentry := startSentry()
	defer sentry.stop()
	for shared := c.now(); ; {
		now := c.now()
		if now-shared >= sharedTime {
			runtime.Gosched()
			now = c.now()
			shared = now
		}
		r := c.take(shift, now)
		if r == nil {
			return
		}
		r.routine.Store(heading)
		sentry.runner.Store(r)
		r.visit(c.epoch.Add(now))
	}
}

func (c *Pool) signOn() (shift uint64, needed bool) {
	now := c.now()
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.arm()
	c.armed = false
	switch {
	case !c.agenda.due(now):
		return 0, false
	case c.working < c.size:
	case now-c.taken < reliefTime:
		return 0, false
	default:
		c.shift, c.working = c.shift+1, 0
	}
	c.working, c.taken = c.working+1, now
	return c.shift, true
}

func (c *Pool) signOff(shift uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if shift == c.shift {
		c.working--
		c.arm()
	}
}

// take returns the runner that is most overdue, or nil. It asks for the next one's memory meanwhile.
func (c *Pool) take(shift uint64, now time.Duration) *Runner {
	c.mu.Lock()
	defer c.mu.Unlock()
	for shift == c.shift && c.agenda.due(now) {
		v := c.agenda.pop()
		if b := &v.runner.booking; b.booked && !b.visited && b.at == v.at { // or else it was hurried since
			b.booked, b.visited, c.taken = false, true, now
			c.arm()
			if c.agenda.due(now) {
				prefetch.Fetch(c.agenda[0].runner)
			}
			return v.runner
		}
	}
	return nil
}
