package host

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/tick"
)

// CheckPeriod is how often Check is to be called.
const CheckPeriod = 250 * time.Millisecond

const (
	stuckTime   = 5 * time.Second // The most that a tick may spend in game code, other than OnStart.
	longestTick = time.Minute     // The most for a whole tick, which may have to make or publish millions of entities.
	blameTime   = time.Second     // The least that one call must have taken, to be the cause of a stuck tick.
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
		if strings.Contains(line, "host.(*Crew).") { // the rest says only how its worker was started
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
	call     *tick.Call // What was running at the last check.
	halted   bool       // The tick had been halted by then.

	inTick, inCode, inCall time.Duration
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
	call := r.call.Load()
	if call != d.call {
		d.call, d.inCall = call, 0
	}
	d.inTick += CheckPeriod
	if call != nil {
		d.inCode += CheckPeriod
		d.inCall += CheckPeriod
	}
	if d.inCall < blameTime {
		call = nil
	}
	switch {
	case d.inCode >= stuckTime:
		r.halt(fmt.Sprintf("a tick has been stuck for %v", stuckTime), call)
	case d.inTick >= longestTick:
		r.halt(fmt.Sprintf("a tick has not ended in %v", longestTick), call)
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
	failure.AtStart = r.starting.Load()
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
	failure.AtStart = r.starting.Load()
	if failure.Cause != nil {
		if stoppedIn := r.world.HaltedIn(); stoppedIn.Code == failure.Cause.Code {
			failure.Cause = &stoppedIn
		}
	}
	return failure
}

// Lost counts the abandoned ticks that are still running, each of which may be using a whole core.
func (c *Crew) Lost() int { return int(c.lost.Load()) }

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
