package repository_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlite"
	"github.com/orrery/orrery/sim"
)

// startOnDisk uses SQLite, since the store in memory is slow to page through so many posts.
func startOnDisk(t *testing.T) *rig {
	s, err := sqlite.Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return startOn(t, s, gameOf(sim.Kind{}), "0")
}

// flood parks copies of one post.
func (r *rig) flood(count int, sender string, event any) {
	posts := make([]tick.Post, count)
	for i := range posts {
		posts[i] = r.parkedPost(fmt.Sprint(sender, " ", i), sender, "bob", event)
	}
	r.park(posts...)
}

func TestTrimTakesOnlyFromTheFloodAndDeletesAsItReports(t *testing.T) {
	r := startOnDisk(t)
	for i := range 60 {
		r.flood(1000, fmt.Sprint("player ", i), &Parcel{1})
	}
	r.flood(40_001, "ann", &Alarm{1})
	var first string
	senders := map[string]int{}
	reported := 0
	dropped, err := r.repo.TrimParked(t.Context(), func(post tick.Post) {
		senders[post.Sender]++
		reported++
		switch reported {
		case 1:
			first = post.ID
		case 10_000:
			if _, err := r.repo.Resend(t.Context(), first); !errors.Is(err, repository.ErrNotParked) {
				t.Errorf("a retry of a post that was reported long ago gave %v", err)
			}
		}
	})
	must(t, err)
	same(t, "senders", senders, map[string]int{"ann": 10_001})
	same(t, "dropped", dropped, 10_001)
}

func TestTrimLeavesUnreadablePostsAndDoesNotCountThem(t *testing.T) {
	r := startOnDisk(t)
	var change store.Change
	for i := range repository.MaxParked {
		change.Posts = append(change.Posts, store.Post{ID: fmt.Sprint(i), To: tick.Parked, Data: []byte{255}})
	}
	must(t, r.store.Commit(t.Context(), change))
	r.flood(1, "ann", &Parcel{1})
	dropped, err := r.repo.TrimParked(t.Context(), func(tick.Post) {})
	must(t, err)
	same(t, "dropped", dropped, 0)
}
