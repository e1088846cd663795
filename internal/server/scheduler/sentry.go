package scheduler

import (
	"runtime/metrics"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
)

// Go cannot recover from a stack overflow or from running out of memory, but neither comes at once: a stack takes some
// hundreds of milliseconds to reach its limit of 1 GB. A sentry uses that time. It notices the call of game code under
// which the process's memory is exploding, and has it noted in the store, so that the next start does not make it again.

const (
	sentryPeriod = 10 * time.Millisecond

	// How many bytes the process may grow by during one call, before the call is a suspect.
	suspectStack, suspectHeap = 8 << 20, 256 << 20
	// haltStack is the growth of the stacks at which the call is halted, which saves the process if it calls the engine.
	haltStack = 64 << 20
)

// sentry watches one worker.
type sentry struct {
	runner atomic.Pointer[Runner] // The one that the worker is visiting.

	mu       sync.Mutex // The worker takes it only as it starts and ends.
	timer    *time.Timer
	watched  sighting
	baseline memoryUse
	deep     bool   // The watched call has been seen to have a deep stack.
	acquit   func() // Not nil while the watched call is a suspect.
}

// sighting tells one call of game code from all others.
type sighting struct {
	runner   *Runner
	progress uint64
	call     *tick.Call
}

type memoryUse struct{ stacks, heap int64 }

func readMemoryUse() memoryUse {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/stacks:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(samples)
	return memoryUse{stacks: int64(samples[0].Value.Uint64()), heap: int64(samples[1].Value.Uint64())}
}

func startSentry() *sentry {
	s := &sentry{}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(sentryPeriod, s.look)
	return s
}

func (s *sentry) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer.Stop()
	s.timer = nil
	s.watch(sighting{})
}

func (s *sentry) look() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer == nil {
		return
	}
	var now sighting
	if r := s.runner.Load(); r != nil {
		now = sighting{r, r.progress.Load(), r.call.Load()}
	}
	if now != s.watched {
		s.watch(now)
	} else if now.call != nil {
		s.judge()
	}
	if now.runner == nil || !now.runner.fenced() { // An abandoned call has been blamed already.
		s.timer.Reset(sentryPeriod)
	}
}

// watch turns to another call, which means that the last one has ended.
func (s *sentry) watch(next sighting) {
	if s.acquit != nil {
		s.acquit()
	}
	s.watched, s.deep, s.acquit = next, false, nil
	if next.call != nil {
		s.baseline = readMemoryUse()
	}
}

func (s *sentry) judge() {
	r, call, use := s.watched.runner, s.watched.call, readMemoryUse()
	stacks, heap := use.stacks-s.baseline.stacks, use.heap-s.baseline.heap
	if stacks >= suspectStack && !s.deep {
		// The growth is the whole process's, so it may be another world's doing. Go leaves out the middle of a deep stack.
		s.deep = strings.Contains(stackOf(*r.routine.Load()), "frames elided...")
		if !s.deep {
			s.baseline.stacks, stacks = use.stacks, 0
		}
	}
	if s.acquit == nil && r.Suspect != nil && (stacks >= suspectStack || heap >= suspectHeap) {
		s.acquit = r.Suspect(*call)
	}
	if stacks >= haltStack {
		r.halt("a tick's stack was about to overflow; does a function call itself without end?", call)
	}
}
