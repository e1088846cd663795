package node

import (
	"log/slog"
	"reflect"
	"time"

	"github.com/orrery/orrery/internal/archive"
	"github.com/orrery/orrery/internal/tick"
)

const (
	courierCalls = 16 // durable events being heard at once

	// After a failure, all that is still stored is tried again, at growing intervals while failures go on.
	firstRedelivery, longestRedelivery = time.Second, time.Minute
)

// courier takes durable events from the store to the listeners, and deletes each once they have all heard it.
type courier struct {
	node    *Node
	wake    chan struct{}
	results chan hearing
	stop    chan struct{}
	done    chan struct{}

	// Its goroutine's.
	fetched []archive.Post
	after   int64           // the Seq of the last post fetched
	more    bool            // the store may have later ones
	busy    map[string]bool // being heard, or heard and not yet deleted
	calls   int
	heard   []string
	pause   time.Duration
	again   <-chan time.Time // nil unless something has failed
}

type hearing struct {
	id    string
	heard bool
}

func startCourier(n *Node) *courier {
	c := &courier{
		node: n, wake: make(chan struct{}, 1), results: make(chan hearing, courierCalls), stop: make(chan struct{}),
		done: make(chan struct{}), more: true, busy: map[string]bool{},
	}
	go c.run()
	return c
}

// close waits until what is stored has been tried, or the shutdown is out of time. The rest waits for the next start.
func (c *courier) close() {
	close(c.stop)
	<-c.done
}

func (c *courier) run() {
	defer close(c.done)
	for stop := c.stop; ; {
		c.deleteHeard()
		if c.dispatch(); stop == nil && c.calls == 0 {
			return
		}
		select {
		case <-c.wake:
			c.more = true
		case result := <-c.results:
			for c.note(result); len(c.results) > 0; {
				c.note(<-c.results)
			}
		case <-c.again:
			c.fetched, c.after, c.more, c.again = nil, 0, true, nil
		case <-stop:
			stop, c.more = nil, true
		case <-c.node.saving.Done():
			return
		}
	}
}

func (c *courier) dispatch() {
	n := c.node
	for c.calls < courierCalls && c.refill() {
		post := c.fetched[0]
		switch c.fetched = c.fetched[1:]; {
		case c.busy[post.ID]:
		case post.Err != nil:
			n.log.Limited(slog.LevelError, "a durable event cannot be read, and stays in the store", "", "id", post.ID, "error", post.Err)
		case post.Event != nil && !n.listeners.Hears(reflect.TypeOf(post.Event).Elem()):
			n.log.Limited(slog.LevelWarn, "a durable event has no listener, and stays in the store", "", "event", reflect.TypeOf(post.Event).Elem().String())
		default:
			c.busy[post.ID] = true
			c.calls++
			go func() {
				result := hearing{id: post.ID}
				defer func() { c.results <- result }()
				result.heard = post.Event == nil || n.listeners.HearStored(n.saving, post.ID, post.From.Kind, post.From.Key, post.Event)
			}()
		}
	}
}

func (c *courier) refill() bool {
	if len(c.fetched) == 0 && c.more {
		var err error
		if c.fetched, err = c.node.archive.Waiting(c.node.saving, tick.Address{}, c.after); err != nil {
			c.fail(err)
		}
		if c.more = len(c.fetched) > 0; c.more {
			c.after = c.fetched[len(c.fetched)-1].Seq
		}
	}
	return len(c.fetched) > 0
}

func (c *courier) note(result hearing) {
	if c.calls--; result.heard {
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
	if err := c.node.archive.Take(c.node.saving, c.heard); err != nil {
		c.fail(err)
		return
	}
	for _, id := range c.heard {
		delete(c.busy, id)
	}
	if c.heard = nil; c.again == nil {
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
