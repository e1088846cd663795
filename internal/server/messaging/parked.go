package messaging

import (
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/repository"
)

// trimInterval is the least time between two checks of the number of parked posts.
const trimInterval = 10 * time.Second

// parkedTrimmer keeps the parked posts within their limit.
type parkedTrimmer struct {
	wanted  atomic.Bool // A post has been parked since the last check began.
	running atomic.Bool
	next    time.Time // This is the earliest time for the next check. Only Sweep uses it.
}

// trimParkedIfDue starts a check in the background. It never waits.
func (r *Router) trimParkedIfDue(now time.Time) {
	t := &r.trimmer
	if !t.wanted.Load() || t.running.Load() || now.Before(t.next) {
		return
	}
	t.wanted.Store(false)
	t.running.Store(true)
	t.next = now.Add(trimInterval)
	r.Executor.Go(func() {
		defer t.running.Store(false)
		dropped, err := r.Repository.TrimParked(r.Serving, r.logDropped)
		r.dropped.Add(int64(dropped))
		if err != nil && r.Serving.Err() == nil {
			t.wanted.Store(true)
			r.Log.Limited(slog.LevelWarn, "the parked posts could not be checked against their limit", "",
				"error", err)
		}
	})
}

// logDropped logs the whole of a post, so that an operator can still make up for it. No such line
// is left out.
func (r *Router) logDropped(post tick.Post) {
	var event string
	var value []byte
	if post.Event != nil {
		event, value = r.Game.EventJSON(post.Event)
	}
	r.Log.Direct().Error("a parked post is dropped, since there are too many; retry or drop the others",
		"limit", repository.MaxParked,
		"post", post.ID,
		"from", post.From.String(),
		"sender", post.Sender,
		"to", post.Addressee.String(),
		"reason", post.Reason,
		"event", event,
		"value", string(value))
}
