package scheduler

import (
	"runtime/metrics"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
)

// Go cannot recover from a stack overflow or from running out of memory, but neither comes at once: a
// stack takes some hundreds of milliseconds to reach its limit of 1 GB. A memory guard uses that time.
// It notices the call of game code under which the process's memory is exploding, and has that call
// noted in the store, so that the next start does not make it again.

const (
	guardPeriod = 10 * time.Millisecond

	// A call is a suspect once the stacks, or the heap, have grown by this many bytes during it.
	suspectStack = 8 << 20
	suspectHeap  = 256 << 20
	// haltStack is the growth of the stacks at which the call is halted. That saves the process if the
	// call uses the engine.
	haltStack = 64 << 20
)

// memoryGuard watches one worker.
type memoryGuard struct {
	runner atomic.Pointer[Runner] // The runner whose turn it is.

	mu           sync.Mutex // The worker takes it only as it starts and ends.
	timer        *time.Timer
	watched      runningCall
	baseline     memoryUse // It was read when the watched call was first seen.
	deep         bool      // The watched call has been seen to have a deep stack.
	clearSuspect func()    // It is not nil while the watched call is a suspect.
}

// runningCall tells one call of game code from all others.
type runningCall struct {
	runner   *Runner
	progress uint64
	call     *tick.Call
}

type memoryUse struct{ stacks, heap int64 }

func readMemoryUse() memoryUse {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/stacks:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
	}
	metrics.Read(samples)
	return memoryUse{stacks: int64(samples[0].Value.Uint64()), heap: int64(samples[1].Value.Uint64())}
}

func startMemoryGuard() *memoryGuard {
	g := &memoryGuard{}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.timer = time.AfterFunc(guardPeriod, g.check)
	return g
}

func (g *memoryGuard) stop() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.timer.Stop()
	g.timer = nil
	g.watch(runningCall{})
}

func (g *memoryGuard) check() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.timer == nil {
		return
	}
	var current runningCall
	if r := g.runner.Load(); r != nil {
		current = runningCall{r, r.progress.Load(), r.call.Load()}
	}
	if current != g.watched {
		g.watch(current)
	} else if current.call != nil {
		g.checkGrowth()
	}
	alreadyBlamed := current.runner != nil && current.runner.abandoned()
	if !alreadyBlamed {
		g.timer.Reset(guardPeriod)
	}
}

// watch turns to another call, which means that the last one has ended.
func (g *memoryGuard) watch(next runningCall) {
	if g.clearSuspect != nil {
		g.clearSuspect()
	}
	g.watched = next
	g.deep = false
	g.clearSuspect = nil
	if next.call != nil {
		g.baseline = readMemoryUse()
	}
}

func (g *memoryGuard) checkGrowth() {
	r, call := g.watched.runner, g.watched.call
	use := readMemoryUse()
	stacks := use.stacks - g.baseline.stacks
	heap := use.heap - g.baseline.heap
	if stacks >= suspectStack && !g.deep {
		// The growth is the whole process's, so it may be another world's doing. A dump tells, since Go
		// leaves out the middle of a deep stack.
		g.deep = strings.Contains(r.stack(), "frames elided...")
		if !g.deep {
			g.baseline.stacks = use.stacks
			stacks = 0
		}
	}
	exploding := stacks >= suspectStack || heap >= suspectHeap
	if exploding && g.clearSuspect == nil && r.OnSuspect != nil {
		g.clearSuspect = r.OnSuspect(*call)
	}
	if stacks >= haltStack {
		r.halt("a tick's stack was about to overflow; does a function call itself without end?", call)
	}
}
