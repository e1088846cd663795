// Package host keeps worlds running: it feeds each its inbox on time, hands on what comes out, and sees that one
// world's trouble stays its own.
package host

import (
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/meter"
	"github.com/orrery/orrery/internal/report"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/world"
)

// maxUnread is how many ticks a world may be ahead of its follower. Past that it skips its turn.
const maxUnread = 32

// Follower takes what a world's ticks hand over, on a goroutine of its own.
type Follower interface {
	// Apply gets every tick, in order, and keeps neither out itself nor anything of its frame.
	Apply(out *tick.Out)
	// Flush follows the last tick that is ready, so a follower that is behind does its heavy work once.
	Flush()
	// Ended comes last, with nil if the world closed in good order.
	Ended(failure error)
}

// Recorder sees both sides of each tick, on the world's goroutine, so it must not wait.
type Recorder interface {
	// Before gets the inbox, whose Acts are good only until it returns.
	Before(in tick.In)
	// After gets the world once the tick has run.
	After(w *world.World)
}

// Runner runs one world on two goroutines, one for the ticks and one for the follower.
type Runner struct {
	Inbox    *Inbox
	Recorder Recorder         // may be set before Start
	Meter    *meter.World     // likewise
	Date     func() time.Time // likewise; it is the machine's unless it is

	name   string
	kind   *world.Kind
	period time.Duration
	log    *report.Log
	outs   chan *tick.Out
	spare  atomic.Pointer[tick.Out] // one that the follower has done with

	failure error // set before failed is closed
	failed  chan struct{}
	failing sync.Once

	probe    probe
	progress atomic.Uint64 // goes up as each tick begins and ends, so it is odd during one
	routine  atomic.Pointer[string]
	watchdog watchdog

	world    *world.World  // for its own goroutine alone
	ordering []chan string // one for each order of the tick in progress
	held     atomic.Bool
}

// NewRunner makes the runner of a world of the given kind and name.
func NewRunner(kind *world.Kind, name string, log *report.Log) *Runner {
	return &Runner{
		name: name, kind: kind, period: time.Second / time.Duration(kind.TickRate), log: log,
		outs: make(chan *tick.Out, maxUnread), Inbox: NewInbox(), Date: time.Now, failed: make(chan struct{}),
	}
}

// Start makes the world and runs it until it closes or fails. The first tick is at once.
func (r *Runner) Start(rules *world.Rules, config world.Config, follower Follower) {
	config.Probe = r.observe
	go r.contain(func() { r.run(world.New(rules, config)) })
	go func() {
		var failure error
		followed := false
		defer func() {
			if !followed { // the follower panicked
				failure = r.failure
			}
			follower.Ended(failure)
		}()
		r.contain(func() { failure, followed = r.follow(follower), true })
	}()
}

// Abandon fences the world off: whatever its goroutine still does reaches nobody.
func (r *Runner) Abandon(why error) {
	r.failing.Do(func() {
		r.failure = why
		close(r.failed)
	})
}

// contain turns a panic, or a runtime.Goexit, into the end of this world alone.
func (r *Runner) contain(work func()) {
	returned := false
	defer func() {
		if !returned {
			cause := recover()
			r.Abandon(&Failure{What: fmt.Sprintf("panic: %v", cause), Stack: string(debug.Stack())})
		}
	}()
	work()
	returned = true
}

func (r *Runner) run(w *world.World) {
	r.routine.Store(new(goroutineHeading()))
	r.world = w
	pace := pacer{period: r.period}
	pace.start(time.Now())
	timer := time.NewTimer(r.period)
	defer timer.Stop()
	for stopping := r.Inbox.stopping; ; {
		quiet, closed := false, false
		if len(r.outs) == cap(r.outs) {
			r.warn("world is waiting for its updates to be sent", "")
		} else if quiet, closed = r.step(w); closed {
			return
		}
		r.Inbox.answerLooks()
		wait, lost := pace.advance(time.Now())
		if lost > 0 {
			r.warn("world is late, and runs in slow motion", "", "lost", lost.Round(time.Millisecond))
		}
		if wait == 0 {
			if r.Meter != nil {
				r.Meter.Late(lost)
			}
			runtime.Gosched() // so that on one core each tick of a catch-up is still sent
		}
		timer.Reset(wait)
		select {
		case <-timer.C:
		case <-stopping:
			stopping = nil // the last tick may yet have to wait its turn
		case <-r.failed:
		}
		if quiet {
			r.Inbox.doze(r.failed)
			pace.start(time.Now())
		}
		if r.fenced() {
			return
		}
	}
}

func (r *Runner) step(w *world.World) (quiet, closed bool) {
	began := time.Now()
	in := r.Inbox.Take(r.Date().UnixMilli(), w.Tick()+1, r.kind.TickRate)
	out := r.spare.Swap(nil)
	if out == nil {
		out = &tick.Out{}
	} else {
		w.Reuse(out.Frame)
	}
	if r.Recorder != nil {
		r.Recorder.Before(in)
	}
	r.progress.Add(1)
	*out = w.Step(in)
	r.progress.Add(1)
	if r.fenced() {
		return false, true
	}
	if r.Recorder != nil {
		r.Recorder.After(w)
	}
	for _, mistake := range out.Mistakes {
		r.warn("game code made a mistake", "", "mistake", mistake)
	}
	r.account(out, began, len(in.Acts))
	quiet, closed = out.Quiet, out.Closed
	r.outs <- out // there is room, and nobody else sends
	return quiet, closed
}

func (r *Runner) fenced() bool {
	select {
	case <-r.failed:
		return true
	default:
		return false
	}
}

func (r *Runner) follow(follower Follower) error {
	for {
		var failure error
		closed := false
		select {
		case out := <-r.outs:
			closed = r.apply(follower, out)
		case <-r.failed:
			failure = r.failure
		}
		for range len(r.outs) {
			closed = r.apply(follower, <-r.outs)
		}
		if follower.Flush(); closed {
			return nil
		}
		if failure != nil {
			return failure
		}
	}
}

func (r *Runner) apply(follower Follower, out *tick.Out) (closed bool) {
	follower.Apply(out)
	closed, *out = out.Closed, tick.Out{Frame: out.Frame}
	r.spare.Store(out)
	return closed
}

func (r *Runner) warn(message, subject string, args ...any) {
	r.log.Limited(slog.LevelWarn, message, r.kind.Name+" "+subject, append([]any{"world", r.name}, args...)...)
}
