package room

import (
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/orrery/orrery/internal/engine/tick"
)

// worldSeat stands for the world itself among the seats that stored posts are fetched for.
const worldSeat tick.Seat = 0

// postFetcher knows whose stored posts a world may lack. Both maps give each seat's player.
type postFetcher struct {
	mu     sync.Mutex
	wanted map[tick.Seat]string // The seats whose posts the next fetch looks for.

	// Only the room's tasks use these.
	incomplete     map[tick.Seat]string // The seats that have more posts than were fetched.
	ownFetchFailed bool                 // The last fetch of the world's own posts failed.
}

// FetchPosts says that the store may have posts for a saved world. It never waits.
func (r *Room) FetchPosts() { r.saver.wantPosts(worldSeat, "") }

// FetchPostsFor says that the store may have posts for a player who is in the world. It never waits.
func (r *Room) FetchPostsFor(seat tick.Seat, player string) {
	if r.saver != nil && r.Run.Kind.TakesPosts() {
		r.saver.wantPosts(seat, player)
	}
}

func (s *saver) wantPosts(seat tick.Seat, player string) {
	p := &s.posts
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.wanted) == 0 { // Otherwise a fetch is already queued.
		s.room.tasks.add(s.fetchPosts)
	}
	p.wanted[seat] = player
}

func (s *saver) fetchPosts() {
	p := &s.posts
	p.mu.Lock()
	wanted := p.wanted
	p.wanted = map[tick.Seat]string{}
	p.mu.Unlock()

	directory := s.room.host.Directory
	for _, seat := range slices.Sorted(maps.Keys(wanted)) {
		var present bool
		directory.Do(func() { present = seat == worldSeat || directory.PlayerAt(s.room.Run, seat) != "" })
		if present {
			s.fetchPostsOf(seat, wanted[seat])
		}
	}
}

func (s *saver) fetchPostsOf(seat tick.Seat, player string) {
	r := s.room
	var unreadable, err error
	r.host.Outage.Outlast(r.writing(), func() (failed bool) {
		var deliveries []tick.Delivery
		deliveries, unreadable, err = s.saves.Posts(r.writing(), seat, player)
		for _, delivery := range deliveries {
			r.runner.Inbox.Deliver(delivery)
		}
		return err != nil
	})
	if seat == worldSeat {
		s.posts.ownFetchFailed = err != nil
	}
	if err != nil || s.saves.Full(seat) {
		s.posts.incomplete[seat] = player
	}
	if trouble := errors.Join(unreadable, err); trouble != nil && r.writing().Err() == nil {
		r.log(slog.LevelError, "posts could not be read, and stay in the store", "error", trouble)
	}
}

// fetchRemainingPosts follows a commit, which may have made room for more posts.
func (s *saver) fetchRemainingPosts(save *tick.Save) {
	for _, held := range save.Characters {
		if held.Leaving {
			delete(s.posts.incomplete, held.Seat)
		}
	}
	for seat, player := range s.posts.incomplete {
		s.wantPosts(seat, player)
	}
	clear(s.posts.incomplete)
}

// hasUnhandledPosts reports whether the world has ended with posts of its own still to handle.
func (s *saver) hasUnhandledPosts() bool {
	p := &s.posts
	p.mu.Lock()
	defer p.mu.Unlock()
	_, wanted := p.wanted[worldSeat]
	_, incomplete := p.incomplete[worldSeat]
	return wanted || incomplete || s.saves.HasUnhandledPosts()
}
