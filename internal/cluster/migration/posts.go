package migration

import (
	"context"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/cluster/rpc"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/storage/store"
)

// The bus may lose a plain post between nodes. So the receiver confirms each, and the sender reports those
// that are not confirmed.

const (
	confirmTime    = 5 * time.Second
	maxUnconfirmed = 1 << 16
)

// unconfirmedPosts holds the plain posts that have gone to other nodes, by their numbers.
type unconfirmedPosts struct {
	mu         sync.Mutex
	lastNumber uint64
	waiting    map[uint64]unconfirmedPost
}

type unconfirmedPost struct {
	timeout    *time.Timer
	reportLost func(reason string)
}

// add returns the number by which a post is to be confirmed, or 0 if too many are waiting.
func (p *unconfirmedPosts) add(reportLost func(reason string)) uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.waiting) >= maxUnconfirmed {
		return 0
	}
	if p.waiting == nil {
		p.waiting = map[uint64]unconfirmedPost{}
	}
	p.lastNumber++
	number := p.lastNumber
	timeout := time.AfterFunc(confirmTime, func() {
		p.settle(number, "its world's node did not confirm it within "+confirmTime.String())
	})
	p.waiting[number] = unconfirmedPost{timeout, reportLost}
	return number
}

// settle takes why a post did not arrive, or "" if it did. Only the first word of a post counts.
func (p *unconfirmedPosts) settle(number uint64, failure string) {
	p.mu.Lock()
	post, waiting := p.waiting[number]
	delete(p.waiting, number)
	p.mu.Unlock()
	if !waiting {
		return
	}
	post.timeout.Stop()
	if failure != "" {
		post.reportLost(failure)
	}
}

// forwardPosts sends on the plain posts in the inbox of a room that has no more ticks. Its stored posts are
// still in the store.
func (m *Migrator) forwardPosts(from *room.Room, to store.NodeID) {
	for _, post := range from.DrainPlainPosts() {
		number := m.posts.add(func(reason string) {
			if !m.ShuttingDown() { // After a shutdown no confirmation could come.
				from.ReportLost(post, reason)
			}
		})
		if number == 0 {
			from.ReportLost(post, "too many posts are on their way to other nodes")
			continue
		}
		m.rpc.Tell(to, rpc.Call{
			Verb:       rpc.DeliverPost,
			World:      post.To.World,
			Event:      m.Repository.EncodeEvent(post.Event, post.Sent),
			Node:       m.placer.Epoch().ID,
			PostNumber: number,
		})
	}
}

// ReceivePost delivers a plain post from another node, and tells that node what came of it.
func (m *Migrator) ReceivePost(ctx context.Context, call rpc.Call) {
	event, sent, err := m.Repository.DecodeEvent(ctx, call.Event)
	if err == nil {
		post := tick.Post{To: tick.Address{World: call.World}, Event: event, Envelope: tick.Envelope{Sent: sent}}
		err = m.Router.DeliverPlain(post)
	}
	confirmation := rpc.Call{Verb: rpc.ConfirmPost, PostNumber: call.PostNumber}
	if err != nil {
		confirmation.Text = err.Error()
	}
	m.rpc.Tell(call.Node, confirmation)
}

// ConfirmPost takes another node's word about a plain post from this one.
func (m *Migrator) ConfirmPost(call rpc.Call) { m.posts.settle(call.PostNumber, call.Text) }
