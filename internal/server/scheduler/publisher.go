package scheduler

import (
	"sync"
	"sync/atomic"

	"github.com/orrery/orrery/internal/engine/tick"
)

// maxUnpublished is how many ticks a world may be ahead of its publisher. Past that it skips its turn.
const maxUnpublished = 32

// Publisher takes what a world's ticks hand over. One goroutine at a time calls it, perhaps while a
// later tick runs.
type Publisher interface {
	// Apply gets every tick, in order. It keeps neither out itself nor anything of its frame.
	Apply(out *tick.Out)
	// Flush follows the last tick that is ready, so a publisher that is behind does its heavy work once.
	Flush()
	// Ended comes last. The failure is nil if the world closed in good order.
	Ended(failure error)
}

// outputQueue holds the ticks that have not been published. A worker that publishes takes the
// publisher out of the queue, so that no other worker can use it meanwhile.
type outputQueue struct {
	mu        sync.Mutex
	publisher Publisher // It is nil before the start, while a worker has it, and after the end.
	waiting   []*tick.Out

	count atomic.Int32             // It is len(waiting), for readers without the lock.
	spare atomic.Pointer[tick.Out] // A published tick's memory, for the next tick to reuse.
	batch []*tick.Out              // The ticks being published. Whoever has the publisher owns it.
}

func (q *outputQueue) open(publisher Publisher) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.publisher = publisher
}

func (q *outputQueue) full() bool { return q.count.Load() >= maxUnpublished }

func (q *outputQueue) put(out *tick.Out) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, out)
	q.count.Add(1)
}

// takeBatch gives the caller the publisher, and moves the waiting ticks to the batch, if there is
// anything to publish. A caller that has the publisher already passes it in. The failure is read
// under the same lock, so that no tick from before it is left behind.
func (r *Runner) takeBatch(held Publisher) (publisher Publisher, failure *error) {
	q := &r.output
	q.mu.Lock()
	defer q.mu.Unlock()
	if held != nil {
		q.publisher = held
	}
	failure = r.failure.Load()
	nothingToDo := len(q.waiting) == 0 && failure == nil
	if q.publisher == nil || nothingToDo {
		return nil, nil
	}
	publisher = q.publisher
	q.publisher = nil
	q.batch, q.waiting = q.waiting, q.batch[:0]
	q.count.Store(0)
	return publisher, failure
}

// publish hands the publisher all that is ready, unless another worker is doing so.
func (r *Runner) publish() {
	publisher, failure := r.takeBatch(nil)
	defer func() {
		if publisher != nil { // It panicked, or called runtime.Goexit.
			r.end(publisher, *r.failure.Load())
		}
	}()
	for publisher != nil {
		var closed, published bool
		r.contain(func() {
			closed = r.output.publishBatch(publisher)
			published = true
		}, panicFailure)
		if !published {
			return
		}
		current := publisher
		switch {
		case closed:
			publisher = nil
			r.end(current, nil)
		case failure != nil:
			publisher = nil
			r.end(current, *failure)
		default:
			publisher, failure = r.takeBatch(current)
		}
	}
}

func (r *Runner) end(publisher Publisher, failure error) {
	r.Inbox.onWake.Store(nil)
	publisher.Ended(failure)
}

// publishBatch reports whether the batch ended with the world's last tick.
func (q *outputQueue) publishBatch(publisher Publisher) (closed bool) {
	for i, out := range q.batch {
		publisher.Apply(out)
		closed = out.Closed
		*out = tick.Out{Frame: out.Frame}
		q.batch[i] = nil
		q.spare.Store(out)
	}
	publisher.Flush()
	return closed
}
