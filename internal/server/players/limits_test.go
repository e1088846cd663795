package players_test

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/worlds"
)

func TestFiftyThousandWorldsOpenAndThenOneMustEndFirst(t *testing.T) {
	r := start(t)
	open := func(n int) (*worlds.Run, *wire.Goodbye) {
		return r.directory.Open(tick.WorldID{Kind: "tent", Key: fmt.Sprint(n)})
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
	r.directory.Ended(first, players.Unloaded)
	_, refusal = open(-1)
	same(t, "after one has ended", refusal, nil)
}

func TestClientHasFiveSecondsToFollowFromAnotherNode(t *testing.T) {
	r := start(t)
	r.directory.Receive(&players.HandOff{World: tick.WorldID{Kind: "park", Key: "0"}, Seats: []players.SeatState{
		{Player: "ann", Client: 7, Entered: true, Session: `{"version":1,"id":7}`},
	}}, nil)
	r.step(5*rate - 1)
	w := r.room("park").sim()
	same(t, "connected just before", w.Connected(w.Players()[0]), true)
	r.step(1)
	same(t, "and then", w.Connected(w.Players()[0]), false)
}
