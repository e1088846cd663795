package node

import (
	"context"
	"log/slog"
	"math"
	"reflect"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/repository"
)

const (
	courierCalls = 16 // durable events being heard at once
	repeatCalls  = 8  // of those, events that have been tried before, which leaves room for new ones

	// After a failure, all that is still stored is tried again, at growing intervals while failures go on.
	firstRedelivery, longestRedelivery = time.Second, time.Minute
)

// courier takes durable events from the store to the listeners, and deletes each once they have all heard it.
type courier struct {
	node    *Node
	wake    chan struct{}
	rewinds chan int64
	results chan hearing
	stop    chan struct{}
	done    chan struct{}

	// Its goroutine's.
	fresh   cursor
	repeats cursor          // goes over what fresh has passed, after a failure
	busy    map[string]bool // being heard, or heard and not yet deleted
	heard   []string
	pause   time.Duration
	again   <-chan time.Time // nil unless something has failed
}

// cursor goes through the stored events in order.
type cursor struct {
	fetched []repository.Post
	passed  int64 // the Seq of the last post taken from fetched
	until   int64 // the Seq at which it ends
	more    bool  // the store may have later ones
	calls   int
}

type hearing struct {
	id    string
	from  *cursor
	heard bool
}

func startCourier(n *Node) *courier {
	c := &courier{
		node: n, rewinds: make(chan int64), wake: make(chan struct{}, 1), results: make(chan hearing, courierCalls), stop: make(chan struct{}),
		done: make(chan struct{}), fresh: cursor{until: math.MaxInt64, more: true}, busy: map[string]bool{},
	}
	go c.run()
	return c
}

// close waits until what is stored has been tried, or the shutdown is out of time. The rest waits for the next start.
func (c *courier) close() {
	close(c.stop)
	<-c.done
}

// rewind has the events after a Seq looked at again. In a cluster, they are not stored in order of Seq.
func (c *courier) rewind(ctx context.Context, after int64) {
	select {
	case c.rewinds <- after:
	case <-c.done:
	case <-ctx.Done():
	}
}

func (c *courier) run() {
	defer close(c.done)
	for stop := c.stop; ; {
		c.deleteHeard()
		c.dispatch(&c.repeats, repeatCalls)
		c.dispatch(&c.fresh, courierCalls)
		if stop == nil && c.calls() == 0 {
			return
		}
		again := c.again
		if c.repeats.more || stop == nil { // to start over in mid-round would starve the later ones
			again = nil
		}
		select {
		case <-c.wake:
			c.fresh.more = true
		case after := <-c.rewinds:
			c.fresh.passed, c.fresh.fetched, c.fresh.more = min(c.fresh.passed, after), nil, true
		case result := <-c.results:
			for c.note(result); len(c.results) > 0; {
				c.note(<-c.results)
			}
		case <-again:
			c.repeats.passed, c.repeats.until = 0, c.fresh.passed
			c.repeats.more, c.fresh.more, c.again = true, true, nil
		case <-stop:
			stop, c.fresh.more = nil, true
		case <-c.node.saving.Done():
			return
		}
	}
}

func (c *courier) calls() int { return c.fresh.calls + c.repeats.calls }

func (c *courier) dispatch(from *cursor, most int) {
	n := c.node
	for c.calls() < courierCalls && from.calls < most && c.refill(from) {
		post := from.fetched[0]
		from.fetched, from.passed = from.fetched[1:], post.Seq
		switch {
		case post.Err != nil:
			n.log.Limited(slog.LevelError, "a durable event cannot be read, and stays in the store", "", "id", post.ID, "error", post.Err)
		case post.Event != nil && !n.listeners.Hears(reflect.TypeOf(post.Event).Elem()):
			n.log.Limited(slog.LevelWarn, "a durable event has no listener, and stays in the store", "", "event", reflect.TypeOf(post.Event).Elem().String())
		default:
			c.busy[post.ID] = true
			from.calls++
			go func() {
				result := hearing{id: post.ID, from: from}
				defer func() { c.results <- result }()
				result.heard = post.Event == nil || n.listeners.HearStored(n.saving, post.ID, post.From.Kind, post.From.Key, post.Event)
			}()
		}
	}
}

func (c *courier) refill(from *cursor) bool {
	if m := c.node.cluster; m != nil && !m.leads() {
		from.fetched, from.more = nil, false
	}
	for len(from.fetched) == 0 && from.more {
		posts, err := c.node.archive.PostsTo(c.node.saving, tick.Address{}, from.passed)
		if err != nil {
			c.fail(err)
		}
		from.more = len(posts) > 0 && posts[0].Seq <= from.until
		for _, post := range posts {
			if post.Seq <= from.until && !c.busy[post.ID] {
				from.fetched = append(from.fetched, post)
			}
		}
		if from.more && len(from.fetched) == 0 {
			from.passed = posts[len(posts)-1].Seq
		}
	}
	return len(from.fetched) > 0
}

func (c *courier) note(result hearing) {
	result.from.calls--
	if result.heard {
		c.heard = append(c.heard, result.id)
	} else {
		delete(c.busy, result.id)
		c.fail(nil)
	}
}

func (c *courier) deleteHeard() {
	if len(c.heard) == 0 {
		return
	}
	if err := c.node.archive.DeletePosts(c.node.saving, c.heard); err != nil {
		c.fail(err)
		return
	}
	for _, id := range c.heard {
		delete(c.busy, id)
	}
	c.heard = nil
	if c.again == nil {
		c.pause = 0
	}
}

// fail takes the store's error, or nil for a listener's, which has been logged.
func (c *courier) fail(err error) {
	if err != nil && c.node.saving.Err() == nil {
		c.node.log.Limited(slog.LevelError, "durable events could not be delivered, and will be tried again", "", "error", err)
	}
	if c.again == nil {
		c.pause = min(max(2*c.pause, firstRedelivery), longestRedelivery)
		c.again = time.After(c.pause)
	}
}
