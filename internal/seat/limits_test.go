package seat_test

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/internal/seat"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
)

func TestFiftyThousandWorldsOpenAndThenOneMustEndFirst(t *testing.T) {
	r := start(t)
	open := func(n int) (*seat.World, *wire.Goodbye) {
		return r.directory.Open(tick.Address{Kind: "tent", Key: fmt.Sprint(n)})
	}
	for n := range 50_000 {
		if _, refusal := open(n); refusal != nil {
			t.Fatalf("world %d: %s", n, refusal.Reason)
		}
	}
	_, refusal := open(-1)
	same(t, "one more", refusal, wire.NewGoodbye(wire.Busy, "the server has its most worlds, 50000"))
	first, refusal := open(0)
	same(t, "one that is open", refusal, nil)
	r.directory.Ended(first, seat.Unloaded)
	_, refusal = open(-1)
	same(t, "after one has ended", refusal, nil)
}
