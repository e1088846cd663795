package node

import (
	"errors"
	"log/slog"

	"github.com/orrery/orrery/internal/engine/tick"
)

// A keeper's other job, between saves, is to bring its world the posts that are in the store.

// alert says that there may be stored posts for the world, or for a player who has entered it. It never waits.
func (k *keeper) alert(seat tick.Seat, player string) {
	if seat == 0 || k.room.kind.TakesPosts() { // A world returns the posts of its own that it does not take.
		k.mu.Lock()
		defer k.mu.Unlock()
		k.alerts[seat] = player
		signal(k.wake)
	}
}

func (k *keeper) fetchPosts() {
	r, n := k.room, k.room.node
	k.mu.Lock()
	alerts := k.alerts
	k.alerts = map[tick.Seat]string{}
	k.mu.Unlock()
	for seat, player := range alerts {
		n.mu.Lock()
		present := seat == 0 || r.place.Player(seat) != ""
		n.mu.Unlock()
		if !present {
			continue
		}
		deliveries, unreadable, err := k.saves.Posts(r.saving, seat, player)
		for _, delivery := range deliveries {
			r.runner.Inbox.Deliver(delivery)
		}
		if seat == 0 {
			k.unread = err != nil
		}
		if trouble := errors.Join(unreadable, err); trouble != nil && r.saving.Err() == nil {
			n.log.Limited(slog.LevelError, "posts could not be read, and stay in the store", r.id.Kind, "world", r.id.String(), "error", trouble)
		}
		if err != nil || k.saves.Full(seat) {
			k.behind[seat] = player
		}
	}
}

// owed reports whether the world ended with posts of its own still to handle.
func (k *keeper) owed() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	_, alerted := k.alerts[0]
	_, behind := k.behind[0]
	return alerted || behind || k.saves.HasUnhandledPosts()
}
