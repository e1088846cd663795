package room

import (
	"cmp"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/players"
)

// publisher is a room as its runner sees it.
type publisher struct{ *Room }

// Apply hands each part of a tick to whoever acts on it.
func (r publisher) Apply(out *tick.Out) {
	if !r.storeFirst(out) {
		return
	}
	if r.results != nil {
		r.results.Filter(out)
	}
	directory := r.host.Directory
	concernsSeats := players.Concerns(out)
	if concernsSeats {
		directory.Do(func() { r.beginVisits(out) })
	}
	r.stream.Apply(out)
	if concernsSeats {
		directory.Do(func() { directory.AfterStream(r.Run, out) })
	}
	if r.saver != nil {
		r.saver.take(out)
	} else if out.Closed {
		r.handover = out.Handover
	}
	for i := range out.Failures {
		r.reportFailure(&out.Failures[i])
	}
	for _, post := range out.Posts {
		r.sendPlain(post)
	}
	r.host.Messenger.Publish(r.Room, out)
}

// storeFirst writes what the store must have before anyone learns of a tick. If it cannot, the run
// fails. Few ticks have anything of the sort.
func (r *Room) storeFirst(out *tick.Out) bool {
	if r.withheld != nil {
		return false
	}
	if !r.ids.Covers(out.NextID) {
		r.withheld = r.insist("ids could not be reserved", func() error {
			return r.ids.Extend(r.writing(), out.NextID)
		})
	}
	if r.withheld == nil && len(out.Durable) > 0 {
		// An Unsaved world's durable events reach the listeners by way of the store.
		r.withheld = r.insist("durable events could not be stored", func() error {
			return r.host.Repository.StorePosts(r.writing(), out.Durable)
		})
		r.host.Messenger.Dispatch(out.Durable)
	}
	if r.withheld != nil {
		r.Abandon(r.withheld)
	}
	return r.withheld == nil
}

// beginVisits is called with the directory's lock held.
func (r *Room) beginVisits(out *tick.Out) {
	directory := r.host.Directory
	directory.BeforeStream(r.Run, out)
	for _, entry := range out.Entered {
		if player := directory.PlayerAt(r.Run, entry.Seat); player != "" {
			r.FetchPostsFor(entry.Seat, player)
		}
	}
}

// Flush sends each client the newest frame.
func (r publisher) Flush() {
	now := r.host.Executor.Now()
	if b := r.bandwidth.Load(); b != nil {
		r.flushAndMeasure(now, b)
	} else {
		r.stream.Flush(now)
	}
	if skipped := r.stream.TakeSkipped(); skipped > 0 && r.meter != nil {
		r.meter.Skipped.Add(int64(skipped))
	}
}

// Ended follows the last tick. The room ends once its saves are through.
func (r publisher) Ended(failure error) {
	r.failure = cmp.Or(failure, r.withheld)
	if r.failure != nil {
		r.fail()
	} else {
		r.host.Directory.Do(func() { r.host.Directory.Worlds.Close(r.Run) })
	}
	if r.recorder != nil {
		r.recorder.End(r.failure)
	}
	if j := r.journal.Load(); j != nil {
		j.Stop()
	}
	close(r.ticksOver)
	r.host.Messenger.FailRequests(r.Room, "ended before it answered")
	r.tasks.addLast(r.finish)
}
