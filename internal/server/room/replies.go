package room

import (
	"sync"

	"github.com/orrery/orrery/internal/engine/tick"
)

// replyRoute says where the replies to a world's requests go.
type replyRoute struct {
	mu      sync.Mutex
	forward func(tick.Reply) // It is nil unless the world has moved to another node.
}

// Reply gives the world the reply to one of its requests. It never waits.
func (r *Room) Reply(reply tick.Reply) {
	r.replies.mu.Lock()
	defer r.replies.mu.Unlock()
	if r.replies.forward != nil {
		r.replies.forward(reply)
	} else {
		r.runner.Inbox.Reply(reply)
	}
}

// ForwardReplies is for a room whose world has moved. It gives forward the replies that came too late
// for the last tick, and those that are still to come. forward must not wait, or take a lock.
func (r *Room) ForwardReplies(forward func(tick.Reply)) {
	r.replies.mu.Lock()
	defer r.replies.mu.Unlock()
	r.replies.forward = forward
	for _, reply := range r.runner.Inbox.WaitingReplies() {
		forward(reply)
	}
}
