package scheduler

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// Workers returns the number of processors that the pool uses.
func (p *Pool) Workers() int { return p.size }

// Parallel runs the parts on the calling goroutine and on new ones. Each takes the next part that
// nobody has begun, so the caller never waits for a goroutine that has found no free processor.
func (p *Pool) Parallel(parts int, do func(part int)) {
	j := &job{parts: parts, do: do}
	j.unfinished.Add(parts)
	for range min(parts, p.size) - 1 {
		go j.work()
	}
	j.work()
	j.unfinished.Wait()
	if failure := j.failure.Load(); failure != nil {
		panic(fmt.Sprintf("one of %d parallel parts failed: %s\n%s", parts, failure.What, failure.Stack))
	}
}

// job is one call of Parallel.
type job struct {
	parts      int
	do         func(part int)
	taken      atomic.Int64 // How many parts have been begun. It may pass parts.
	unfinished sync.WaitGroup
	failure    atomic.Pointer[Failure] // How the first part to go wrong did so.
}

func (j *job) work() {
	for {
		part := int(j.taken.Add(1)) - 1
		if part >= j.parts {
			return
		}
		j.run(part)
	}
}

// run keeps a part's panic for the caller of Parallel, whose world it then ends.
func (j *job) run(part int) {
	defer j.unfinished.Done()
	defer func() {
		if cause := recover(); cause != nil {
			j.failure.CompareAndSwap(nil, panicFailure(cause))
		}
	}()
	j.do(part)
}
