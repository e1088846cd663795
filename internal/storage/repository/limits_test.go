package repository_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/sim"
)

func TestTenThousandPostsWaitAndThenOnlyAWorldMayAddToThem(t *testing.T) {
	r := start(t, sim.Kind{})
	r.repo.Playing = func(context.Context, string) (bool, error) { return true, nil } // So the posts are for somebody.
	for serial := range 9_999 {
		sim.PostTo(r.w, "ann", Parcel{serial})
	}
	r.run(2)
	send := func(player string) error {
		return r.repo.SendPost(t.Context(), tick.Post{ID: "to " + player + fmt.Sprint(r.w.Tick()), To: tick.Address{Player: player}, Event: &Parcel{}})
	}
	must(t, send("ann"))
	sim.PostTo(r.w, "ann", Parcel{})
	same(t, "one more from outside", fmt.Sprint(send("ann")), "10000 posts are already waiting there")
	r.run(2)
	same(t, "after one more from a world", fmt.Sprint(send("ann")), "10001 posts are already waiting there")
	must(t, send("bob"))
}
