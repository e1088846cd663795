package scheduler

import (
	"sync"
	"sync/atomic"

	"github.com/orrery/orrery/internal/engine/tick"
)

// maxUnread is how many ticks a world may be ahead of its follower. Past that it skips its turn.
const maxUnread = 32

// Publisher takes what a world's ticks hand over. One goroutine at a time calls it, perhaps while a later tick runs.
type Publisher interface {
	// Apply gets every tick, in order, and keeps neither out itself nor anything of its frame.
	Apply(out *tick.Out)
	// Flush follows the last tick that is ready, so a follower that is behind does its heavy work once.
	Flush()
	// Ended comes last, with nil if the world closed in good order.
	Ended(failure error)
}

// tray holds the ticks that have yet to be followed.
type tray struct {
	mu       sync.Mutex
	follower Publisher // nil before the start, while somebody has it, and after the end
	unread   []*tick.Out
	count    atomic.Int32             // len(unread)
	spare    atomic.Pointer[tick.Out] // one that the follower has done with

	// This goes with the follower.
	read []*tick.Out
}

func (t *tray) open(follower Publisher) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.follower = follower
}

func (t *tray) full() bool { return t.count.Load() >= maxUnread }

func (t *tray) put(out *tick.Out) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unread = append(t.unread, out)
	t.count.Add(1)
}

// collect gives the caller the follower, with the unread ticks in read, if there is something for it to do. The caller
// may have it already. A failure is read first, so that no tick from before it is left behind.
func (r *Runner) collect(held Publisher) (follower Publisher, failure *error) {
	t := &r.tray
	t.mu.Lock()
	defer t.mu.Unlock()
	if held != nil {
		t.follower = held
	}
	failure = r.failure.Load()
	if t.follower == nil || len(t.unread) == 0 && failure == nil {
		return nil, nil
	}
	follower, t.follower, t.read, t.unread = t.follower, nil, t.unread, t.read[:0]
	t.count.Store(0)
	return follower, failure
}

// follow hands the follower all that is ready, unless somebody else is doing so.
func (r *Runner) follow() {
	follower, failure := r.collect(nil)
	defer func() {
		if follower != nil { // it panicked
			r.end(follower, *r.failure.Load())
		}
	}()
	for follower != nil {
		closed, followed := false, false
		r.contain(func() { closed, followed = r.tray.feed(follower), true }, panicFailure)
		if !followed {
			return
		}
		switch last := follower; {
		case closed:
			follower = nil
			r.end(last, nil)
		case failure != nil:
			follower = nil
			r.end(last, *failure)
		default:
			follower, failure = r.collect(follower)
		}
	}
}

func (r *Runner) end(follower Publisher, failure error) {
	r.Inbox.hurry.Store(nil)
	follower.Ended(failure)
}

func (t *tray) feed(follower Publisher) (closed bool) {
	for i, out := range t.read {
		follower.Apply(out)
		closed, *out, t.read[i] = out.Closed, tick.Out{Frame: out.Frame}, nil
		t.spare.Store(out)
	}
	follower.Flush()
	return closed
}
