package messaging

import (
	"cmp"
	"log/slog"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/worlds"
)

// reopenTime is how long posts wait before a world that could not be opened for them is tried again.
const reopenTime = time.Minute

// notifyStored says that the store has something for an address, on whichever node needs to know.
func (r *Router) notifyStored(to tick.Address) {
	if !r.NotifyHere(to) {
		r.Peers.NotifyStored(to)
	}
}

// NotifyHere tells this node alone that the store has something for an address, and reports whether
// that is enough. A world is opened for its posts, and so is found wherever it is. A character that is
// in no world is left alone.
func (r *Router) NotifyHere(to tick.Address) (enough bool) {
	switch {
	case to.Player != "":
		r.Directory.Do(func() {
			run, seat := r.Directory.Holder(to.Player)
			enough = run != nil
			if enough {
				r.Rooms.Of(run).FetchPostsFor(seat, to.Player)
			}
		})
		return enough
	case to.World.Key == "":
		r.Outside.NotifyStored()
		return false // Only the node that leads delivers durable events.
	}
	r.OpenForPosts(to.World)
	return true
}

// OpenForPosts opens a world for what the store has of it, now or as soon as that can be.
func (r *Router) OpenForPosts(id tick.WorldID) {
	kind, err := r.Game.Kind(id.Kind)
	if err != nil && r.Peers.HasPeers() && !r.Game.Catalogue.Retired[id.Kind] {
		r.Log.Limited(slog.LevelWarn, "posts wait for a kind of world that only another build may have", id.Kind,
			"kind", id.Kind)
		return
	}
	if err != nil || kind.Unsaved {
		r.Executor.Go(func() { r.ReturnPosts(r.Saving, id) })
		return
	}
	var refusal *wire.Goodbye
	r.Directory.Do(func() {
		var run *worlds.Run
		run, refusal = r.Directory.Open(id)
		if refusal == nil {
			opened := r.Rooms.Of(run)
			opened.NeededByStore = true
			opened.FetchPosts()
		}
	})
	if refusal != nil && refusal.Code != wire.Shutdown {
		r.Log.Limited(slog.LevelWarn, "posts wait for a world that cannot be opened now", id.Kind,
			"world", id.String(), "reason", refusal.Reason)
		r.OpenLater(id)
	}
}

// OpenLater has Sweep call OpenForPosts after a pause.
func (r *Router) OpenLater(id tick.WorldID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, waits := r.overdue[id]; !waits {
		r.overdue[id] = r.Executor.Now().Add(reopenTime)
	}
}

// Sweep takes the passing of time, a few times a second.
func (r *Router) Sweep(now time.Time) {
	r.trimParkedIfDue(now)
	var due []tick.WorldID
	r.mu.Lock()
	for id, at := range r.overdue {
		if !now.Before(at) {
			delete(r.overdue, id)
			due = append(due, id)
		}
	}
	r.mu.Unlock()
	slices.SortFunc(due, func(a, b tick.WorldID) int { return cmp.Compare(a.String(), b.String()) })
	for _, id := range due {
		r.OpenForPosts(id)
	}
}
