package scheduler

import (
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/internal/ops/metrics"
)

// Recorder sees both sides of each tick. It is called in the world's turn, so it must not wait.
type Recorder interface {
	// Before gets the inbox, whose Acts are valid only until it returns.
	Before(in tick.In)
	// After gets the world once the tick has run.
	After(w *world.World, out *tick.Out)
}

// Runner runs one world. In each turn it runs a tick, and then publishes that tick, unless another
// worker is still publishing an earlier one. Its exported fields may be set before Start.
type Runner struct {
	Inbox     *Inbox
	Recorders []Recorder
	Meter     *metrics.WorldMeter // It may be nil.
	Date      func() time.Time    // It gives each tick its date. The default is the executor's clock.
	Deadline  *Deadline           // It may be nil.
	// OnSuspect is told of a call that may be about to end the process. Its result is called once that
	// call has ended. Neither function may wait.
	OnSuspect func(call tick.Call) (clear func())

	name     string
	number   uint64 // It orders runners by age.
	kind     *rules.Kind
	log      *logging.Log
	executor Executor
	slot     slot
	output   outputQueue
	failure  atomic.Pointer[error] // Why the world was abandoned.
	watchdog watchdog

	// These tell other goroutines what the world is doing.
	progress     atomic.Uint64               // It goes up as a tick begins and ends, so it is odd during one.
	call         atomic.Pointer[tick.Call]   // The game code that is running.
	stackHeading atomic.Pointer[string]      // How its worker's part of a stack dump begins.
	haltable     atomic.Pointer[world.World] // The world, which other goroutines may only halt.
	haltCause    atomic.Pointer[Failure]     // Why the tick has been halted.
	tickState    atomic.Int32                // Whether a halted tick has stopped.
	frozen       atomic.Bool                 // The operator has paused the world.
	quarantined  atomic.Int32

	// Only the worker whose turn it is uses these.
	newWorld     func() *world.World // It is nil once the world has been made.
	world        *world.World
	pacer        pacer
	stopwatch    stopwatch
	orderResults []chan string // One for each admin order of the tick in progress.
	canIdle      bool          // The last tick needs no other until something is sent.
	stopping     bool          // A tick has been brought forward for the stop.
	closed       bool
}

var lastRunnerNumber atomic.Uint64

// NewRunner makes the runner of a world of the given kind and name.
func NewRunner(executor Executor, kind *rules.Kind, name string, log *logging.Log) *Runner {
	r := &Runner{
		Inbox:    NewInbox(),
		Date:     executor.tickClock,
		name:     name,
		number:   lastRunnerNumber.Add(1),
		kind:     kind,
		log:      log,
		executor: executor,
		pacer:    pacer{rate: time.Duration(kind.TickRate)},
	}
	r.Inbox.onWake.Store(new(func() { executor.wake(r) }))
	return r
}

// Start makes the world and runs it until it closes or fails. The first tick is due at once.
func (r *Runner) Start(game *rules.Game, config world.Config, publisher Publisher) {
	config.Probe = r.timeCode
	r.newWorld = func() *world.World { return world.New(game, config) }
	r.output.open(publisher)
	r.executor.start(r)
}

// World returns the world, or nil before it is made. The goroutine that drives a [Manual] executor
// may use it, and so may the publisher once the world has closed. Others call Inspect.
func (r *Runner) World() *world.World { return r.world }

// MayIdle reports whether the world is idle, or will be unless something is sent to it. Like World, it is for
// a [Manual] executor.
func (r *Runner) MayIdle() bool { return r.canIdle }

// Abandon ends the world's run. Whatever its tick still does reaches nobody, and the tick ends at its
// next call of the engine.
func (r *Runner) Abandon(why error) {
	if !r.failure.CompareAndSwap(nil, &why) {
		return
	}
	if w := r.haltable.Load(); w != nil {
		w.Halt()
	}
	r.executor.Go(r.publish)
}

func (r *Runner) abandoned() bool { return r.failure.Load() != nil }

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

// takeTurn may be called at any time, and does what is due.
func (r *Runner) takeTurn(now time.Time) {
	prefetch.Fetch(r.Inbox)
	prefetch.Fetch(r.Meter)
	prefetch.Fetch(r.world)
	prefetch.Fetch(r.output.spare.Load())
	again := false
	if !r.closed && !r.abandoned() {
		r.contain(func() { again = r.tickIfDue(now) }, r.tickFailure)
	}
	r.executor.endTurn(r, again)
	r.publish()
}

func (r *Runner) createWorld() {
	r.world = r.newWorld()
	r.newWorld = nil
	r.haltable.Store(r.world)
	r.restartPacer(r.executor.tickClock())
}

func (r *Runner) restartPacer(now time.Time) {
	r.pacer.restart(r.executor.align(now, r.pacer.period()))
}

// tickIfDue runs a tick if it is time for one, and reports whether the world needs another turn.
func (r *Runner) tickIfDue(now time.Time) (again bool) {
	stopNow := !r.stopping && r.Inbox.stop.Load()
	r.stopping = r.stopping || stopNow
	switch {
	case r.world == nil:
		r.createWorld()
	case now.Before(r.pacer.due) && !stopNow:
		return true
	case r.canIdle && r.Inbox.tryIdle():
		return false
	case r.canIdle && !now.Equal(r.pacer.due):
		r.restartPacer(now) // The time for which it was idle is not caught up.
	}
	r.canIdle = false
	if r.Deadline.passed(now) {
		r.Inbox.runInspections()
		r.restartPacer(now.Add(max(frozenPeriod, r.pacer.period())))
		return true
	}
	if r.output.full() {
		r.warn("world is waiting for its updates to be sent", "")
	} else {
		now = r.tick()
		if r.closed {
			return false
		}
	}
	r.Inbox.runInspections()
	r.scheduleNextTick(now)
	return true
}

func (r *Runner) scheduleNextTick(now time.Time) {
	wait, lost := r.pacer.advance(now)
	if lost > 0 {
		r.warn("world is late, and runs in slow motion", "", "lost", lost.Round(time.Millisecond))
	}
	if wait == 0 && r.Meter != nil {
		r.Meter.Late(lost)
	}
}

// tick steps the world once, and queues what comes out for the publisher.
func (r *Runner) tick() (ended time.Time) {
	w := r.world
	began := r.executor.tickClock()
	in := r.Inbox.Take(r.Date().UnixMilli(), w.Tick()+1, r.kind.TickRate)
	out := r.output.spare.Swap(nil)
	if out == nil {
		out = &tick.Out{}
	} else {
		w.Reuse(out.Frame)
	}
	w.Prefetch()
	for _, recorder := range r.Recorders {
		recorder.Before(in)
	}

	r.progress.Add(1)
	*out = w.Step(in)
	w.Table().StopIfHalted()
	r.progress.Add(1)
	if r.abandoned() {
		r.closed = true
		return began
	}

	for _, recorder := range r.Recorders {
		recorder.After(w, out)
	}
	ended = r.executor.tickClock()
	r.reportTick(out, ended.Sub(began), len(in.Acts))
	r.canIdle = out.CanIdle
	r.closed = out.Closed
	r.output.put(out)
	return ended
}

func (r *Runner) warn(message, subject string, args ...any) {
	args = append([]any{"world", r.name}, args...)
	r.log.Limited(slog.LevelWarn, message, r.kind.Name+" "+subject, args...)
}
