package host

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"time"
)

// CheckPeriod is how often Check is to be called.
const CheckPeriod = 250 * time.Millisecond

const stuckTime = 5 * time.Second

// Failure is how a world's tick or follower went wrong.
type Failure struct {
	What, Stack string
	Stuck       bool // its goroutine may still be running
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
	checks   int
}

// Check abandons the world if one tick has lasted for stuckTime. One goroutine calls it.
func (r *Runner) Check() {
	if progress := r.progress.Load(); progress != r.watchdog.progress || progress%2 == 0 {
		r.watchdog = watchdog{progress: progress}
	} else if r.watchdog.checks++; r.watchdog.checks == int(stuckTime/CheckPeriod) {
		r.Abandon(&Failure{What: fmt.Sprintf("a tick has been stuck for %v", stuckTime), Stack: stackOf(*r.routine.Load()), Stuck: true})
	}
}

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
