package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/scheduler"
)

const (
	maxRequests    = 16_384          // of worlds', being worked on at once
	longestRequest = 5 * time.Minute // whatever time-out was asked for
)

// Answerer is game code that answers worlds' requests of one type. Its fields are hidden, since orrery.Answerer shares them.
type Answerer struct {
	request, reply reflect.Type
	call           func(ctx context.Context, kind, key string, request any) (reply any, err error)
}

// NewAnswerer makes an answerer whose call takes and returns pointers.
func NewAnswerer(request, reply reflect.Type, call func(ctx context.Context, kind, key string, request any) (any, error)) Answerer {
	return Answerer{request, reply, call}
}

// requests carries requests to whoever answers them, and the replies back.
type requests struct {
	node      *Node
	answerers map[reflect.Type]Answerer
	serving   atomic.Int32

	mu      sync.Mutex
	last    int64
	waiting map[int64]chan tick.Reply // those that a world has been asked
}

func (rs *requests) setUp(n *Node) error {
	rs.node, rs.answerers, rs.waiting = n, map[reflect.Type]Answerer{}, map[int64]chan tick.Reply{}
	for i, a := range n.config.Answerers {
		if a.call == nil {
			return fmt.Errorf("answerer %d has no function; make it with orrery.Answer", i)
		}
		if _, twice := rs.answerers[a.request]; twice {
			return fmt.Errorf("the request %v has two answerers; remove one", a.request)
		}
		if err := errors.Join(n.config.Rules.Declares(rules.Event, a.request), n.config.Rules.Declares(rules.Event, a.reply)); err != nil {
			return fmt.Errorf("answerer %d: %w", i, err)
		}
		rs.answerers[a.request] = a
	}
	return nil
}

// serve sees that a world's request gets a reply, in that run of it. It never waits.
func (rs *requests) serve(from *room, request tick.Request) {
	reply := func(event any, err error) {
		r := tick.Reply{ID: request.ID, Event: event}
		if err != nil {
			r = tick.Reply{ID: request.ID, Error: cmp.Or(err.Error(), "refused"), TimedOut: errors.Is(err, context.DeadlineExceeded)}
		}
		from.runner.Inbox.Send(func(in *tick.In) { in.Replies = append(in.Replies, r) })
	}
	if rs.serving.Add(1) > maxRequests {
		rs.serving.Add(-1)
		reply(nil, fmt.Errorf("the server is already working on %d requests", maxRequests))
		return
	}
	ctx, cancel := context.WithTimeout(rs.node.life, time.Duration(min(request.Timeout, longestRequest.Milliseconds()))*time.Millisecond)
	late := context.AfterFunc(ctx, func() { // whether or not the answerer heeds its context
		if rs.node.life.Err() == nil { // or else it stays pending, and times out after the restart
			reply(nil, context.DeadlineExceeded)
		}
	})
	go func() {
		defer rs.serving.Add(-1)
		defer cancel()
		if event, err := rs.answer(ctx, from, request); ctx.Err() == nil && late() {
			reply(event, err)
		}
	}()
}

func (rs *requests) answer(ctx context.Context, from *room, request tick.Request) (event any, err error) {
	if request.To != (tick.WorldID{}) {
		return rs.ask(ctx, request.To, request.Event)
	}
	goType := reflect.TypeOf(request.Event).Elem()
	a, ok := rs.answerers[goType]
	if !ok {
		return nil, fmt.Errorf("nothing answers a %v; add an orrery.Answer to Options.Answerers", goType)
	}
	defer func() {
		if cause := recover(); cause != nil {
			rs.node.log.Limited(slog.LevelError, "answerer panicked", goType.String(), "request", goType.String(), "panic", cause, "stack", string(debug.Stack()))
			err = errors.New("the request could not be answered; the server's log says why")
		}
	}()
	return a.call(ctx, from.id.Kind, from.id.Key, request.Event)
}

// Ask has a world answer a request. Both it and the reply are pointers.
func (n *Node) Ask(ctx context.Context, to tick.WorldID, event any) (any, error) {
	return n.requests.ask(ctx, to, event)
}

func (rs *requests) ask(ctx context.Context, to tick.WorldID, event any) (any, error) {
	kind, err := rs.node.config.Rules.CheckRequest(to, event)
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		return nil, err
	}
	replies := make(chan tick.Reply, 1)
	rs.mu.Lock()
	rs.last++
	request := tick.Request{ID: rs.last, Event: event}
	rs.waiting[request.ID] = replies
	rs.mu.Unlock()
	defer rs.settle(tick.Reply{ID: request.ID})

	to.Kind = kind.Name
	r, err := rs.node.offer(to, func(inbox *scheduler.Inbox) bool {
		return inbox.Offer(func(in *tick.In) { in.Requests = append(in.Requests, request) })
	})
	if err != nil {
		return nil, err
	}
	why := " ended before it answered"
	select {
	case <-r.ended:
	case <-r.gone:
		why = " is not running"
	case <-ctx.Done():
		return nil, ctx.Err()
	case reply := <-replies:
		replies <- reply
	}
	if m := rs.node.cluster; m != nil && len(replies) == 0 {
		if reply, pursued, err := m.pursue(ctx, r, event); pursued {
			return reply, err
		}
	}
	if len(replies) == 0 {
		rs.settle(tick.Reply{ID: request.ID, Error: r.id.String() + why})
	}
	reply := <-replies
	if reply.Event == nil {
		return nil, errors.New(reply.Error)
	}
	return reply.Event, nil
}

// settle hands a world's reply to whoever still waits for it.
func (rs *requests) settle(reply tick.Reply) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if replies := rs.waiting[reply.ID]; replies != nil {
		replies <- reply
		delete(rs.waiting, reply.ID)
	}
}
