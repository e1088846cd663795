package worlds

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
)

const (
	// maxListed is the most worlds in the list that clients get.
	maxListed = 1000
	// A list that has changed is sorted again after this long for each listing beyond maxListed. So
	// a short list is never out of date, and a long one takes a small share of a core.
	stalePerListing = 20 * time.Microsecond
)

// Listing is an open world that has a label.
type Listing struct {
	Kind       string `json:"kind"`
	Key        string `json:"key"`
	Invitation string `json:"invitation,omitempty"`
	Label      string `json:"label"`
	Players    int    `json:"players"`
	MaxPlayers int    `json:"maxPlayers,omitempty"`
}

// List holds a listing for each world that clients may be told of. Any goroutine may read it, and
// needs no other lock, so clients that poll it never hold up a login.
type List struct {
	mu       sync.Mutex
	listings map[*Run]Listing
	changed  atomic.Bool // The listings differ from those that best was chosen from.

	sorting    sync.Mutex // It guards the fields below, and is taken before mu.
	best       []Listing
	freshUntil time.Time // Until then best is used even if the listings have changed.
}

// update makes a run's listing agree with the run.
func (l *List) update(r *Run) {
	invitation, private := strings.CutPrefix(r.ID.Key, tick.InvitePrefix)
	hidden := r.label == "" || r.state != Running || private && !r.Kind.PublicInvitations
	listing := Listing{
		Kind:       r.ID.Kind,
		Key:        r.ID.Key,
		Label:      r.label,
		Players:    r.players,
		MaxPlayers: r.Kind.MaxPlayers,
	}
	if private {
		listing.Invitation = invitation
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	old, listed := l.listings[r]
	unchanged := hidden && !listed || !hidden && old == listing
	if unchanged {
		return
	}
	l.changed.Store(true)
	if hidden {
		delete(l.listings, r)
		return
	}
	if l.listings == nil {
		l.listings = map[*Run]Listing{}
	}
	l.listings[r] = listing
}

// All returns the listings, in no order. The result is never nil.
func (l *List) All() []Listing {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.AppendSeq(make([]Listing, 0, len(l.listings)), maps.Values(l.listings))
}

// Best is the function Best applied to All, but does the work only if the listings have changed. The
// caller must not change the result.
func (l *List) Best(now time.Time) []Listing {
	l.sorting.Lock()
	defer l.sorting.Unlock()
	if !now.Before(l.freshUntil) && l.changed.Swap(false) {
		all := l.All()
		l.best = slices.Clone(Best(all))
		l.freshUntil = time.Time{}
		if excess := len(all) - maxListed; excess > 0 {
			l.freshUntil = now.Add(time.Duration(excess) * stalePerListing)
		}
	}
	return l.best
}

// Best sorts listings, and keeps as many as a client gets. The worlds that have room come first, and
// of those the fullest.
func Best(listings []Listing) []Listing {
	rank := func(l Listing) int {
		if l.MaxPlayers > 0 && l.Players >= l.MaxPlayers {
			return 1
		}
		return -l.Players
	}
	slices.SortFunc(listings, func(a, b Listing) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Key, b.Key))
	})
	return listings[:min(len(listings), maxListed)]
}
