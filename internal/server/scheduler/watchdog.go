package scheduler

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// CheckPeriod is how often Check is to be called.
const CheckPeriod = 250 * time.Millisecond

const (
	// stuckTime is the most that a tick may spend in game code, other than OnStart.
	stuckTime   = 5 * time.Second
	stuckChecks = int(stuckTime / CheckPeriod)
	// longestTick is the most for a whole tick, which may have to make millions of entities.
	longestTick = time.Minute
)

// The states of a tick's goroutine.
const (
	tickRunning int32 = iota
	tickLost          // It has been halted, but goes on, since it calls nothing of the engine's.
	tickStopped       // It has ended with a panic.
)

// watchdog finds a tick that is stuck. It counts checks and not time, so that a process which was
// suspended in the middle of a tick is not taken for stuck.
type watchdog struct {
	lostCores *atomic.Int32 // The pool's count of lost ticks.
	watch     tickWatch
}

// tickWatch is what the checks have seen of one tick.
type tickWatch struct {
	progress uint64
	lasted   time.Duration
	samples  []*tick.Call // What was running at each check that found game code other than OnStart.
	halted   bool         // The tick had been halted by the last check.
}

// cause returns what most of the samples have in common: one call, one handler for one player, or
// one system or handler.
func (w *tickWatch) cause() *tick.Call {
	for _, widen := range [...]func(tick.Call) tick.Call{
		func(c tick.Call) tick.Call { return c },
		func(c tick.Call) tick.Call { return tick.Call{Code: c.Code, Player: c.Player} },
		func(c tick.Call) tick.Call { return tick.Call{Code: c.Code} },
	} {
		counts := map[tick.Call]int{}
		for _, sample := range w.samples {
			call := widen(*sample)
			counts[call]++
			if 2*counts[call] > stuckChecks {
				return &call
			}
		}
	}
	return nil
}

// Check halts a tick that is stuck. If that tick has not stopped by the next call, Check abandons
// the world. One goroutine calls it, for the runners of a [Pool].
func (r *Runner) Check() {
	w := &r.watchdog.watch
	progress := r.progress.Load()
	inSameTick := progress == w.progress && progress%2 == 1
	if !inSameTick {
		*w = tickWatch{progress: progress}
		return
	}
	if w.halted {
		r.abandonLostTick()
		return
	}
	w.lasted += CheckPeriod
	if call := r.call.Load(); call != nil && !world.IsStart(call) {
		w.samples = append(w.samples, call)
	}
	switch {
	case len(w.samples) >= stuckChecks:
		r.halt(fmt.Sprintf("a tick has been stuck for %v", stuckTime), w.cause())
	case w.lasted >= longestTick:
		r.halt(fmt.Sprintf("a tick has not ended in %v", longestTick), nil)
	}
	w.halted = r.haltCause.Load() != nil
}

// halt has the tick in progress panic at its next call of the engine, and fail for the given reason.
func (r *Runner) halt(what string, cause *tick.Call) {
	if r.haltCause.CompareAndSwap(nil, &Failure{What: what, Cause: cause, Stuck: true}) {
		r.haltable.Load().Halt()
	}
}

// abandonLostTick gives up on a halted tick that calls nothing of the engine's. Go has no way to stop it.
func (r *Runner) abandonLostTick() {
	if !r.tickState.CompareAndSwap(tickRunning, tickLost) {
		return
	}
	r.watchdog.lostCores.Add(1)
	failure := *r.haltCause.Load()
	failure.What += ", in code that does not call the engine and so cannot be stopped"
	failure.Stack = r.stack()
	failure.AtStart = world.IsStart(r.call.Load())
	r.Abandon(&failure)
}
