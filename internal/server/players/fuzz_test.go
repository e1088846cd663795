package players_test

import (
	"encoding/json"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/matchmaking"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/internal/storage/store"
)

// suspendAnn shuts a server down while ann has an answer and some messages to hear. It returns her session as it is stored.
func suspendAnn(t testing.TB) (r *rig, ann *client, suspended string) {
	r = start(t)
	ann = r.join("ann", "hub")
	r.held["down"] = true
	ann.command(Mint{1})
	r.step(2)
	for r.directory.Stop(); len(r.rooms) > 0; {
		r.step(1)
	}
	r.directory.Drop(ann.line.conn, worlds.ShuttingDown())
	clear(r.held)
	return r, ann, r.directory.Suspend()["ann"]
}

// returnToAnything connects a client that may be told nonsense, and has it acknowledge what it can and go.
func (c *client) returnToAnything() {
	r, l := c.rig, &line{client: c}
	conn := r.directory.NewConn(l)
	r.directory.Login(conn, players.Identity{Player: c.player}, conn.Receive(c.replica.Hello(), r.now).Hello)
	for range 2 * rate {
		r.step(1)
		for _, message := range l.down {
			_, _ = c.replica.Receive(message)
		}
		if ack := c.replica.Ack(); ack != nil && l.goodbye == nil {
			conn.Receive(ack, r.now)
		}
		l.down = nil
	}
	r.directory.Drop(conn, wire.NewGoodbye(wire.Left, ""))
}

// An export has parked sessions in it, and so people can edit them. A bad one may cost its own client's connection.
func FuzzSuspendedSession(f *testing.F) {
	_, _, session := suspendAnn(f)
	f.Add(session)
	f.Fuzz(func(t *testing.T, session string) {
		r, ann, _ := suspendAnn(t)
		must(t, r.saves.SuspendSessions(t.Context(), map[string]string{"ann": session}))
		r.crash()
		bob := r.dial("bob", "hub", false)
		ann.returnToAnything()
		same(t, "bob's world and goodbye", []any{bob.world(), bob.told()}, []any{"hub", wire.Code("")})
		bob.leave()
		r.wantNothingLeft()
		same(t, "ann's items", r.storedItems("ann"), []int{1})
	})
}

// FuzzLetter is of what nodes tell each other of seats: parcels, offers of tickets, and calls to matches.
func FuzzLetter(f *testing.F) {
	type letter struct {
		HandOff *players.HandOff `json:"parcel"`
		Offers  []matchmaking.Offer
		Calls   []matchmaking.Part
	}
	_, _, session := suspendAnn(f)
	party := []players.SeatState{{Player: "ann", Client: 1, Session: session, Entered: true, Home: tick.WorldID{Kind: "hub"}}, {Player: "cy", Quit: true}}
	for _, parcel := range []players.HandOff{
		{World: tick.WorldID{Kind: "cave"}, Seats: party, Origin: tick.WorldID{Kind: "park"}, Copy: 1},
		{World: tick.WorldID{Kind: "hub"}, Seats: party, Moves: true},
		{World: tick.WorldID{Kind: "cave"}, Seats: party, Returned: "no", Routed: true},
		{World: tick.WorldID{Kind: "duel", Key: tick.MatchPrefix + "A"}, Seats: []players.SeatState{{Player: "ann", Match: &tick.Match{}}}, SecretIsNew: true, MatchSize: 2},
	} {
		text, _ := json.Marshal(letter{HandOff: &parcel})
		f.Add(text)
	}
	f.Add([]byte(`{"parcel":{"world":{"kind":"cave"}}}`))
	f.Add([]byte(`{"parcel":{"world":{"kind":"hub"},"copy":9000000000000000000,"travellers":[{"player":"a"}]}}`))
	f.Add([]byte(`{"parcel":{"world":{"kind":"hub"},"travellers":[{"player":"a"},{"player":"a"}]}}`))
	f.Add([]byte(`{"offers":[{"queue":"duel","tickets":[{"id":1,"size":1,"mode":"a","waited":5},{"id":2,"size":2,"mode":"a"}]}],
		"calls":[{"world":{"kind":"duel","key":"a"},"size":2,"parties":{"0":1}}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var l letter
		if json.Unmarshal(text, &l) != nil {
			return
		}
		r := start(t)
		r.clustered = true
		waiter := r.join("the waiter", "park")
		waiter.command(Wait{})
		r.settle()
		r.peerOffers = map[store.NodeID][]matchmaking.Offer{2: l.Offers}
		r.matchmaker.Round()
		r.peerOffers = nil
		r.matchmaker.Start(l.Calls)
		if l.HandOff != nil && l.HandOff.Check() == nil {
			r.directory.Receive(l.HandOff, nil)
		}
		r.settle()
		waiter.leave()
		r.wantNothingLeft()
	})
}
