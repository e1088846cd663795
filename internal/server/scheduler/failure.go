package scheduler

import (
	"bytes"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// Failure is how a world's tick or publisher went wrong.
type Failure struct {
	What, Stack string
	Cause       *tick.Call // The game code that got stuck, if that is known.
	Stuck       bool       // The tick did not end by itself.
	AtStart     bool       // It was OnStart that failed, so another try would fail alike.
}

func (f *Failure) Error() string { return f.What }

// Site tells one fault in the code from another. It is the stack's files and lines, which hold
// nothing of a player's.
func (f *Failure) Site() (site string) {
	for line := range strings.Lines(f.Stack) {
		if strings.Contains(line, "scheduler.(*Pool).") {
			break // The rest says only how the worker was started.
		}
		if strings.HasPrefix(line, "\t") {
			site += line
		}
	}
	return site
}

// panicFailure takes what recover returned, on the goroutine that is unwinding.
func panicFailure(cause any) *Failure {
	what := "runtime.Goexit was called"
	if cause != nil {
		what = fmt.Sprintf("panic: %v", cause)
	}
	return &Failure{What: what, Stack: string(debug.Stack())}
}

// tickFailure is panicFailure for a tick, which may have panicked because it was halted.
func (r *Runner) tickFailure(cause any) *Failure {
	if r.tickState.Swap(tickStopped) == tickLost {
		r.watchdog.lostCores.Add(-1)
	}
	failure := panicFailure(cause)
	failure.AtStart = world.IsStart(r.call.Load())
	if halted := r.haltCause.Load(); halted != nil {
		failure.What = halted.What
		failure.Cause = halted.Cause
		failure.Stuck = true
	}
	if failure.Cause != nil {
		// Only the world knows which entity a system was visiting.
		haltedIn := r.world.HaltedIn()
		if failure.Cause.Code == haltedIn.Code && r.kind.IsSystem(haltedIn.Code) {
			failure.Cause = &haltedIn
		}
	}
	return failure
}

// goroutineHeading returns how the calling goroutine's part of a stack dump begins, such as
// "goroutine 12 ".
func goroutineHeading() string {
	dump := make([]byte, 64)
	dump = dump[:runtime.Stack(dump, false)]
	words := bytes.SplitAfterN(dump, []byte(" "), 3)
	return string(words[0]) + string(words[1])
}

// stack returns the stack of the worker whose turn it is. It dumps every goroutine, since Go has no
// way to ask for one.
func (r *Runner) stack() string {
	heading := []byte(*r.stackHeading.Load())
	dump := make([]byte, min(64<<20, (1<<20)+runtime.NumGoroutine()*(2<<10)))
	dump = dump[:runtime.Stack(dump, true)]
	for stack := range bytes.SplitSeq(dump, []byte("\n\n")) {
		if bytes.HasPrefix(stack, heading) {
			return string(stack)
		}
	}
	return ""
}
