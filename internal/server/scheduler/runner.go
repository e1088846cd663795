// Package scheduler keeps worlds running: it feeds each its inbox on time, hands on what comes out, and sees that one
// world's trouble stays its own.
package scheduler

import (
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/internal/ops/metrics"
)

// Recorder sees both sides of each tick, in the world's turn, so it must not wait.
type Recorder interface {
	// Before gets the inbox, whose Acts are good only until it returns.
	Before(in tick.In)
	// After gets the world once the tick has run.
	After(w *world.World, out *tick.Out)
}

// Runner runs one world. A worker of its crew visits it for each tick, and then follows that tick, unless another is
// still following an earlier one.
type Runner struct {
	Inbox    *Inbox
	Recorder Recorder            // may be set before Start
	Meter    *metrics.WorldMeter // likewise
	Date     func() time.Time    // likewise; it is the machine's unless it is
	// Suspect is told of a call that may be about to end the process, and its result is called once that call has
	// ended. Neither may wait. It may be set before Start.
	Suspect func(call tick.Call) (acquit func())

	name    string
	number  uint64
	kind    *rules.Kind
	log     *logging.Log
	crew    *Pool
	booking booking
	tray    tray
	failure atomic.Pointer[error]

	progress atomic.Uint64 // goes up as each tick begins and ends, so it is odd during one
	routine  atomic.Pointer[string]
	watchdog watchdog
	held     atomic.Bool

	call        atomic.Pointer[tick.Call]   // The game code that is running.
	haltable    atomic.Pointer[world.World] // The world, for other goroutines, which may only halt it.
	halting     atomic.Pointer[Failure]     // Why it has been halted.
	goroutine   atomic.Int32                // One of the states of its goroutine.
	quarantined atomic.Int32

	// The visitor's.
	create   func() *world.World // until it has been called
	world    *world.World
	pace     pacer
	probe    probe
	ordering []chan string // one for each order of the tick in progress
	quiet    bool          // the last tick was
	closed   bool
	stopping bool // a tick has been brought forward for the stop
}

var runners atomic.Uint64

// NewRunner makes the runner of a world of the given kind and name.
func (c *Pool) NewRunner(kind *rules.Kind, name string, log *logging.Log) *Runner {
	r := &Runner{
		name: name, number: runners.Add(1), kind: kind, log: log, crew: c, Inbox: NewInbox(), Date: time.Now,
		booking: booking{visited: true}, pace: pacer{period: time.Second / time.Duration(kind.TickRate)},
	}
	r.Inbox.hurry.Store(new(func() { c.hurry(r) }))
	return r
}

// Start makes the world and runs it until it closes or fails. The first tick is at once.
func (r *Runner) Start(rules *rules.Game, config world.Config, follower Publisher) {
	config.Probe = r.observe
	r.create = func() *world.World { return world.New(rules, config) }
	r.tray.open(follower)
	r.crew.leave(r, true, time.Now())
}

// Abandon fences the world off: whatever its tick still does reaches nobody, and it ends at its next call of the engine.
func (r *Runner) Abandon(why error) {
	if !r.failure.CompareAndSwap(nil, &why) {
		return
	}
	if w := r.haltable.Load(); w != nil {
		w.Halt()
	}
	go r.follow()
}

func (r *Runner) fenced() bool { return r.failure.Load() != nil }

// contain turns a panic, or a runtime.Goexit, into the end of this world alone.
func (r *Runner) contain(work func(), describe func(cause any) *Failure) {
	returned := false
	defer func() {
		if !returned {
			r.Abandon(describe(recover()))
		}
	}()
	work()
	returned = true
}

func panicFailure(cause any) *Failure {
	what := "runtime.Goexit was called"
	if cause != nil {
		what = fmt.Sprintf("panic: %v", cause)
	}
	return &Failure{What: what, Stack: string(debug.Stack())}
}

// visit may come at any time, and does what is due.
func (r *Runner) visit(now time.Time) {
	r.prefetch()
	again := false
	if !r.closed && !r.fenced() {
		r.contain(func() { again = r.turn(now) }, r.tickFailure)
	}
	r.crew.leave(r, again, r.pace.due)
	r.follow()
}

// turn runs a tick if it is time for one, and reports whether the next is to be booked.
func (r *Runner) turn(now time.Time) (again bool) {
	stop := !r.stopping && r.Inbox.stop.Load()
	r.stopping = r.stopping || stop
	switch {
	case r.world == nil:
		r.world, r.create = r.create(), nil
		r.haltable.Store(r.world)
		now = time.Now()
		r.pace.start(now)
	case now.Before(r.pace.due) && !stop:
		return true
	case r.quiet && r.Inbox.doze():
		return false
	case r.quiet:
		r.pace.start(now)
	}
	r.quiet = false
	if r.tray.full() {
		r.warn("world is waiting for its updates to be sent", "")
	} else {
		now = r.step()
		if r.closed {
			return false
		}
	}
	r.Inbox.answerLooks()
	wait, lost := r.pace.advance(now)
	if lost > 0 {
		r.warn("world is late, and runs in slow motion", "", "lost", lost.Round(time.Millisecond))
	}
	if wait == 0 && r.Meter != nil {
		r.Meter.Late(lost)
	}
	return true
}

func (r *Runner) step() (ended time.Time) {
	w, began := r.world, time.Now()
	in := r.Inbox.Take(r.Date().UnixMilli(), w.Tick()+1, r.kind.TickRate)
	out := r.tray.spare.Swap(nil)
	if out == nil {
		out = &tick.Out{}
	} else {
		w.Reuse(out.Frame)
	}
	w.Prefetch()
	if r.Recorder != nil {
		r.Recorder.Before(in)
	}
	r.progress.Add(1)
	*out = w.Step(in)
	w.Table().StopIfHalted()
	r.progress.Add(1)
	r.closed = r.fenced()
	if r.closed {
		return began
	}
	if r.Recorder != nil {
		r.Recorder.After(w, out)
	}
	took := time.Since(began)
	r.account(out, took, len(in.Acts))
	r.quiet, r.closed = out.CanIdle, out.Closed
	r.tray.put(out)
	return began.Add(took)
}

func (r *Runner) warn(message, subject string, args ...any) {
	r.log.Limited(slog.LevelWarn, message, r.kind.Name+" "+subject, append([]any{"world", r.name}, args...)...)
}

// prefetch asks for what a visit touches first, so that it all arrives together.
func (r *Runner) prefetch() {
	prefetch.Fetch(r.Inbox)
	prefetch.Fetch(r.Meter)
	prefetch.Fetch(r.world)
	prefetch.Fetch(r.tray.spare.Load())
}
