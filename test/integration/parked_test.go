package integration_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/storage/store"
)

func TestAFloodOfParkedPostsIsTrimmedInTheLogAndSparesOtherPosts(t *testing.T) {
	inWorkshop(t, func(t *testing.T, ws *workshop) {
		ann := ws.guestWith("depot/a", 1, 2)
		ws.settle(ann, Deal{Verb: "give", To: "guest:nobody", Serial: 1})
		pass(time.Second)
		parked, err := ws.disk.Posts(t.Context(), parkedPosts, 0, 1)
		must(t, err)
		ws.operate("drop", `{"all":true}`)

		// The flood is of copies of that post, which fill the store to its limit.
		var flood store.Change
		for i := range 100_000 {
			post := parked[0]
			post.ID = fmt.Sprint("flood ", i)
			flood.Posts = append(flood.Posts, post)
		}
		must(t, ws.disk.Commit(t.Context(), flood))
		bob := ws.guestWith("depot/a", 3)
		ws.settle(bob, Deal{Verb: "give", To: "guest:nobody", Serial: 3})
		pass(11 * time.Second)

		wantEqual(t, "parked posts", ws.waiting(parkedPosts), 90_000)
		wantEqual(t, "lines in the log", ws.log.count("a parked post is dropped"), 10_001)
		ws.log.await(t, `post="flood 99999"`, string(ann.Player()), "guest:nobody", `serial\":1`)
		wantEqual(t, "lines of the other player's", ws.log.count(`serial\":3`), 0)
		wantSeries(t, ws.scrape(), `orrery_posts_undelivered_total{outcome="dropped"}`, 10_001, 10_001)
	})
}
