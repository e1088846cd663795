package archive

import (
	"maps"
	"sync"

	"github.com/orrery/orrery/internal/tick"
)

// A post may bring its world down from afar, through an event or a system, so the blame is found by trial. Those that a
// world had been given when it failed are suspects. The next run gets them one at a time, once it has shown that it can
// save without them. If it then fails with only that one in hand, the post is set aside: it stays in the store, and
// is given to no world until the server next starts.
type doubt uint8

const (
	clean doubt = iota
	suspect
	setAside
)

// doubts holds the posts that are not clean, by id. All worlds share it, since a character's posts go where it does.
type doubts struct {
	mu   sync.Mutex
	byID map[string]doubt
}

func (d *doubts) of(id string) doubt {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.byID[id]
}

func (d *doubts) set(to doubt, ids ...string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byID == nil {
		d.byID = map[string]doubt{}
	}
	for _, id := range ids {
		if d.byID[id] = to; to == clean {
			delete(d.byID, id)
		}
	}
}

// trial is one run's part in that.
type trial struct {
	proven  bool // it has saved
	seat    tick.Seat
	id      string               // of the last suspect that it was given
	waiting map[tick.Seat]string // the post at which each address is held up
}

// admit reports whether a post that the world has not been given may be given now.
func (w *World) admit(seat tick.Seat, id string, doubt doubt) bool {
	t := &w.trial
	if w.offered[t.seat][t.id] || doubt == suspect && !t.proven {
		t.waiting[seat] = id
		return false
	}
	if doubt == suspect {
		t.seat, t.id = seat, id
	}
	return true
}

// Judge follows a run's end. It returns the id of the post that it has set aside for a failure, or "".
func (w *World) Judge(failed bool) (culprit string) {
	t, doubts := &w.trial, &w.archive.doubts
	if !failed {
		for id := range maps.Values(t.waiting) { // or a world that closes in its first tick would never get them
			doubts.set(clean, id)
		}
		return ""
	}
	var inHand []string
	for _, offered := range w.offered {
		for id := range offered {
			inHand = append(inHand, id)
		}
	}
	if len(inHand) == 1 && inHand[0] == t.id {
		doubts.set(setAside, t.id)
		return t.id
	}
	doubts.set(suspect, inHand...)
	return ""
}
