package messaging

import (
	"context"
	"log/slog"
	"math"
	"reflect"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/env"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/repository"
)

const (
	// outboxCalls is how many durable events are being heard at once.
	outboxCalls = 16
	// retryCalls is how many of those may be events that have failed before. That leaves room for new ones.
	retryCalls = 8

	// After a failure, all that is still stored is tried again, at growing intervals while failures go on.
	firstRetryPause   = time.Second
	longestRetryPause = time.Minute
)

// outbox takes durable events from the store to the listeners, and deletes each once they have all
// heard it.
type outbox struct {
	env       *env.Env
	listeners *listenerPool
	leads     func() bool
	stored    wait.Signal
	rewinds   chan int64
	results   chan attempt
	stop      chan struct{}
	done      chan struct{}

	// Only the goroutine of run uses these.
	fresh    cursor          // It goes over the events that have not been tried.
	retries  cursor          // After a failure, it goes over those that fresh has passed.
	busy     map[string]bool // The ids of the events being heard, or heard and not yet deleted.
	heard    []string        // The ids that are to be deleted.
	pauses   backoff.BackOff
	retryDue <-chan time.Time // It is nil unless something has failed.
}

// cursor goes through the stored events in order of Seq.
type cursor struct {
	fetched []repository.Post
	passed  int64 // The Seq of the last event that was taken from fetched.
	until   int64 // The Seq at which it ends.
	more    bool  // The store may have later events.
	calls   int   // How many of its events are being heard.
}

// attempt is one try at having an event heard.
type attempt struct {
	id     string
	cursor *cursor
	heard  bool
}

func newOutbox(e *env.Env, listeners *listenerPool, leads func() bool) *outbox {
	return &outbox{
		env:       e,
		listeners: listeners,
		leads:     leads,
		stored:    wait.NewSignal(),
		rewinds:   make(chan int64),
		results:   make(chan attempt, outboxCalls),
		stop:      make(chan struct{}),
		done:      make(chan struct{}),
		fresh:     cursor{until: math.MaxInt64, more: true},
		busy:      map[string]bool{},
		pauses:    wait.Doubling(firstRetryPause, longestRetryPause),
	}
}

func (o *outbox) close() {
	close(o.stop)
	<-o.done
}

func (o *outbox) rewind(ctx context.Context, after int64) {
	select {
	case o.rewinds <- after:
	case <-o.done:
	case <-ctx.Done():
	}
}

func (o *outbox) run() {
	defer close(o.done)
	stop := o.stop // It is nil once the shutdown has begun.
	for {
		o.deleteHeard()
		o.dispatch(&o.retries, retryCalls)
		o.dispatch(&o.fresh, outboxCalls)
		if stop == nil && o.calls() == 0 {
			return
		}
		retryDue := o.retryDue
		if o.retries.more || stop == nil {
			retryDue = nil // To start over in the middle of a round would starve the later events.
		}
		select {
		case <-o.stored:
			o.fresh.more = true
		case after := <-o.rewinds:
			o.fresh.passed = min(o.fresh.passed, after)
			o.fresh.fetched = nil
			o.fresh.more = true
		case result := <-o.results:
			o.takeResult(result)
			for len(o.results) > 0 {
				o.takeResult(<-o.results)
			}
		case <-retryDue:
			o.startRetries()
		case <-stop:
			stop = nil
			o.fresh.more = true
		case <-o.env.Saving.Done():
			return
		}
	}
}

func (o *outbox) calls() int { return o.fresh.calls + o.retries.calls }

func (o *outbox) startRetries() {
	o.retryDue = nil
	o.retries.passed = 0
	o.retries.until = o.fresh.passed
	o.retries.more = true
	o.fresh.more = true
}

// dispatch starts calls for a cursor's next events, until it has that many or none is left.
func (o *outbox) dispatch(c *cursor, limit int) {
	for o.calls() < outboxCalls && c.calls < limit && o.refill(c) {
		post := c.fetched[0]
		c.fetched = c.fetched[1:]
		c.passed = post.Seq
		if !o.deliverable(post) {
			continue
		}
		o.busy[post.ID] = true
		c.calls++
		go func() {
			result := attempt{id: post.ID, cursor: c}
			defer func() { o.results <- result }() // This also runs if a listener calls runtime.Goexit.
			retired := post.Event == nil
			result.heard = retired || o.listeners.deliverStored(o.env.Saving, post.Post)
		}()
	}
}

// deliverable logs an event that must stay in the store, and reports false.
func (o *outbox) deliverable(post repository.Post) bool {
	if post.Err != nil {
		o.env.Log.Limited(slog.LevelError, "a durable event cannot be read, and stays in the store", "",
			"id", post.ID, "error", post.Err)
		return false
	}
	if post.Event == nil {
		return true
	}
	goType := reflect.TypeOf(post.Event).Elem()
	if !o.listeners.listens(goType) {
		o.env.Log.Limited(slog.LevelWarn, "a durable event has no listener, and stays in the store", "",
			"event", goType.String())
		return false
	}
	return true
}

// refill reports whether a cursor has an event to try.
func (o *outbox) refill(c *cursor) bool {
	if !o.leads() {
		c.fetched = nil
		c.more = false
	}
	for len(c.fetched) == 0 && c.more {
		posts, err := o.env.Repository.PostsTo(o.env.Saving, tick.Address{}, c.passed)
		if err != nil {
			o.storeFailed(err)
		}
		c.more = len(posts) > 0 && posts[0].Seq <= c.until
		for _, post := range posts {
			if post.Seq <= c.until && !o.busy[post.ID] {
				c.fetched = append(c.fetched, post)
			}
		}
		if c.more && len(c.fetched) == 0 {
			c.passed = posts[len(posts)-1].Seq
		}
	}
	return len(c.fetched) > 0
}

func (o *outbox) takeResult(result attempt) {
	result.cursor.calls--
	if result.heard {
		o.heard = append(o.heard, result.id)
	} else {
		delete(o.busy, result.id)
		o.scheduleRetries()
	}
}

func (o *outbox) deleteHeard() {
	if len(o.heard) == 0 {
		return
	}
	if err := o.env.Repository.DeletePosts(o.env.Saving, o.heard); err != nil {
		o.storeFailed(err)
		return
	}
	for _, id := range o.heard {
		delete(o.busy, id)
	}
	o.heard = nil
	if o.retryDue == nil {
		o.pauses.Reset()
	}
}

func (o *outbox) storeFailed(err error) {
	if o.env.Saving.Err() == nil {
		o.env.Log.Limited(slog.LevelError, "durable events could not be delivered, and will be tried again", "",
			"error", err)
	}
	o.scheduleRetries()
}

func (o *outbox) scheduleRetries() {
	if o.retryDue == nil {
		o.retryDue = time.After(o.pauses.NextBackOff())
	}
}
