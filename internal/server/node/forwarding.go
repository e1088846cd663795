package node

import (
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// The bus may lose a plain post between nodes. So the receiver confirms each, and the sender reports those that it does not.

const (
	receiptTime    = 5 * time.Second
	maxUnconfirmed = 1 << 16
)

// receipts holds the posts that have gone to other nodes and are not yet confirmed.
type receipts struct {
	mu      sync.Mutex
	last    uint64
	awaited map[uint64]receipt
}

type receipt struct {
	timeout    *time.Timer
	reportLost func(reason string)
}

// await returns the number by which a post is to be confirmed, or 0 if too many are waiting.
func (r *receipts) await(reportLost func(reason string)) uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.awaited) >= maxUnconfirmed {
		return 0
	}
	if r.awaited == nil {
		r.awaited = map[uint64]receipt{}
	}
	r.last++
	number := r.last
	timeout := time.AfterFunc(receiptTime, func() {
		r.settle(number, "its world's node did not confirm it within "+receiptTime.String())
	})
	r.awaited[number] = receipt{timeout, reportLost}
	return number
}

// settle takes why a post did not arrive, or "" if it did. Only the first word of a post counts.
func (r *receipts) settle(number uint64, refusal string) {
	r.mu.Lock()
	awaited, ok := r.awaited[number]
	delete(r.awaited, number)
	r.mu.Unlock()
	if !ok {
		return
	}
	awaited.timeout.Stop()
	if refusal != "" {
		awaited.reportLost(refusal)
	}
}

// forwardPosts empties the inbox of a room that has no more ticks. Its stored posts are still stored.
func (m *member) forwardPosts(r *room, node store.NodeID) {
	for _, event := range r.runner.Inbox.Unread() {
		post := tick.Post{To: tick.Address{World: r.place.ID}, Event: event}
		number := m.receipts.await(func(reason string) {
			if m.node.life.Err() == nil { // After a shutdown no receipt could come.
				r.reportLost(post, reason)
			}
		})
		if number == 0 {
			r.reportLost(post, "too many posts are on their way to other nodes")
			continue
		}
		m.tell(node, call{Verb: deliverPost, To: post.To.World, Event: m.node.archive.EncodeEvent(event), Node: r.term.id, Receipt: number})
	}
}

// receivePost delivers a post from another node, and tells that node what came of it.
func (m *member) receivePost(t *term, c call) {
	event, err := m.node.archive.DecodeEvent(t.ctx, c.Event)
	if err == nil {
		err = m.node.deliver(tick.Post{To: tick.Address{World: c.To}, Event: event})
	}
	confirmation := call{Verb: confirmPost, Receipt: c.Receipt}
	if err != nil {
		confirmation.Text = err.Error()
	}
	m.tell(c.Node, confirmation)
}
