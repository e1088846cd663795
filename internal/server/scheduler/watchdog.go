package scheduler

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// CheckPeriod is how often Check is to be called.
const CheckPeriod = 250 * time.Millisecond

const (
	stuckTime   = 5 * time.Second // The most that a tick may spend in game code, other than OnStart.
	longestTick = time.Minute     // The most for a whole tick, which may have to make or publish millions of entities.
)

// Failure is how a world's tick or follower went wrong.
type Failure struct {
	What, Stack string
	Cause       *tick.Call // The game code that got stuck, if that is known.
	Stuck       bool       // The tick did not end by itself.
	AtStart     bool       // It was OnStart that failed, so another try would fail alike.
}

func (f *Failure) Error() string { return f.What }

// Site tells one fault in the code from another. It is the stack's files and lines, which hold nothing of a player's.
func (f *Failure) Site() (site string) {
	for line := range strings.Lines(f.Stack) {
		if strings.Contains(line, "scheduler.(*Pool).") { // the rest says only how its worker was started
			break
		}
		if strings.HasPrefix(line, "\t") {
			site += line
		}
	}
	return site
}

// watchdog counts checks rather than time, so that a process which was suspended in mid-tick is not taken for stuck.
type watchdog struct {
	progress uint64
	inTick   time.Duration
	samples  []*tick.Call // What was running at each check that found game code other than OnStart.
	halted   bool         // The tick had been halted by the last check.
}

// cause returns what most of the samples have in common: one call, one handler for one player, or one system or handler.
func (d *watchdog) cause() *tick.Call {
	for _, widen := range [...]func(tick.Call) tick.Call{
		func(c tick.Call) tick.Call { return c },
		func(c tick.Call) tick.Call { return tick.Call{Code: c.Code, Player: c.Player} },
		func(c tick.Call) tick.Call { return tick.Call{Code: c.Code} },
	} {
		counts := map[tick.Call]int{}
		for _, sample := range d.samples {
			call := widen(*sample)
			counts[call]++
			if 2*counts[call] > int(stuckTime/CheckPeriod) {
				return &call
			}
		}
	}
	return nil
}

// The states of a world's goroutine, which is lost while it goes on in a tick that has been halted.
const (
	goroutineKept int32 = iota
	goroutineLost
	goroutineStopped
)

// Check halts a tick that is stuck, and at the next call abandons it if it has not stopped. One goroutine calls it.
func (r *Runner) Check() {
	d, progress := &r.watchdog, r.progress.Load()
	if progress != d.progress || progress%2 == 0 {
		*d = watchdog{progress: progress}
		return
	}
	if d.halted {
		r.giveUp()
		return
	}
	d.inTick += CheckPeriod
	if call := r.call.Load(); call != nil && !world.IsStart(call) {
		d.samples = append(d.samples, call)
	}
	switch {
	case len(d.samples) >= int(stuckTime/CheckPeriod):
		r.halt(fmt.Sprintf("a tick has been stuck for %v", stuckTime), d.cause())
	case d.inTick >= longestTick:
		r.halt(fmt.Sprintf("a tick has not ended in %v", longestTick), nil)
	}
	d.halted = r.halting.Load() != nil
}

// halt has the tick in progress panic at its next call of the engine, and so fail for the given reason.
func (r *Runner) halt(what string, cause *tick.Call) {
	if r.halting.CompareAndSwap(nil, &Failure{What: what, Cause: cause, Stuck: true}) {
		r.haltable.Load().Halt()
	}
}

// giveUp abandons a halted tick that calls nothing of the engine's. Go has no way to stop it.
func (r *Runner) giveUp() {
	if !r.goroutine.CompareAndSwap(goroutineKept, goroutineLost) {
		return
	}
	r.crew.lost.Add(1)
	failure := *r.halting.Load()
	failure.What += ", in code that does not call the engine and so cannot be stopped"
	failure.Stack = stackOf(*r.routine.Load())
	failure.AtStart = world.IsStart(r.call.Load())
	r.Abandon(&failure)
}

// tickFailure describes the panic that is ending a tick, on that tick's goroutine.
func (r *Runner) tickFailure(cause any) *Failure {
	if r.goroutine.Swap(goroutineStopped) == goroutineLost {
		r.crew.lost.Add(-1)
	}
	failure := panicFailure(cause)
	if halted := r.halting.Load(); halted != nil {
		failure.What, failure.Cause, failure.Stuck = halted.What, halted.Cause, true
	}
	failure.AtStart = world.IsStart(r.call.Load())
	if failure.Cause != nil {
		if stoppedIn := r.world.HaltedIn(); failure.Cause.Code == stoppedIn.Code && r.kind.IsSystem(stoppedIn.Code) {
			failure.Cause = &stoppedIn
		}
	}
	return failure
}

// Lost counts the abandoned ticks that are still running, each of which may be using a whole core.
func (c *Pool) Lost() int { return int(c.lost.Load()) }

// goroutineHeading returns how the calling goroutine's part of a stack dump begins, such as "goroutine 12 ".
func goroutineHeading() string {
	dump := make([]byte, 64)
	words := bytes.SplitAfterN(dump[:runtime.Stack(dump, false)], []byte(" "), 3)
	return string(words[0]) + string(words[1])
}

// stackOf dumps every goroutine, since Go has no way to ask for one.
func stackOf(heading string) string {
	dump := make([]byte, min(64<<20, (1<<20)+runtime.NumGoroutine()*(2<<10)))
	for stack := range bytes.SplitSeq(dump[:runtime.Stack(dump, true)], []byte("\n\n")) {
		if bytes.HasPrefix(stack, []byte(heading)) {
			return string(stack)
		}
	}
	return ""
}
