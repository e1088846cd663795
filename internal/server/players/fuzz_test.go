package players_test

import (
	"encoding/json"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
)

// parkAnn shuts a server down while ann has an answer and some messages to hear. It returns her session as it is stored.
func parkAnn(t testing.TB) (r *rig, ann *client, session string) {
	r = start(t)
	ann = r.join("ann", "hub")
	r.held["down"] = true
	ann.command(Mint{1})
	r.step(2)
	for r.directory.Stop(); len(r.rooms) > 0; {
		r.step(1)
	}
	r.directory.Drop(ann.line.link, players.ShuttingDown(), false)
	clear(r.held)
	return r, ann, r.directory.Park()["ann"]
}

// returnToAnything connects a client that may be told nonsense, and has it acknowledge what it can and go.
func (c *client) returnToAnything() {
	r, l := c.rig, &line{client: c}
	link := r.directory.NewLink(l)
	r.directory.Login(link, players.Identity{Player: c.player}, link.Receive(c.replica.Hello(), r.now).Hello)
	for range 2 * rate {
		r.step(1)
		for _, message := range l.down {
			_, _ = c.replica.Receive(message)
		}
		if ack := c.replica.Ack(); ack != nil && l.goodbye == nil {
			link.Receive(ack, r.now)
		}
		l.down = nil
	}
	r.directory.Drop(link, wire.NewGoodbye(wire.Left, ""), true)
}

// An export has parked sessions in it, and so people can edit them. A bad one may cost its own client's connection.
func FuzzParkedSession(f *testing.F) {
	_, _, session := parkAnn(f)
	f.Add(session)
	f.Fuzz(func(t *testing.T, session string) {
		r, ann, _ := parkAnn(t)
		must(t, r.archive.SuspendSessions(t.Context(), map[string]string{"ann": session}))
		r.crash()
		bob := r.dial("bob", "hub", false)
		ann.returnToAnything()
		same(t, "bob's world and goodbye", []any{bob.world(), bob.told()}, []any{"hub", wire.Code("")})
		bob.leave()
		r.wantNothingLeft()
		same(t, "ann's items", r.storedItems("ann"), []int{1})
	})
}

// alone is the carrier of a directory that has every world.
type alone struct {
	players.Carrier
	rig *rig
}

func (a alone) Enquire(_ tick.WorldID, _ int, answer func(string)) {
	a.rig.later("enquire", func() { answer("") })
}

// FuzzLetter is of what nodes tell each other of seats: parcels, offers of tickets, and calls to matches.
func FuzzLetter(f *testing.F) {
	type letter struct {
		Parcel *players.Parcel
		Offers []players.Offer
		Calls  []players.Call
	}
	_, _, session := parkAnn(f)
	party := []players.Traveller{{Player: "ann", Client: 1, Session: session, Entered: true, Home: tick.WorldID{Kind: "hub"}}, {Player: "cy", Quit: true}}
	for _, parcel := range []players.Parcel{
		{World: tick.WorldID{Kind: "cave"}, Travellers: party, Origin: tick.WorldID{Kind: "park"}, Copy: 1},
		{World: tick.WorldID{Kind: "hub"}, Travellers: party, Moves: true},
		{World: tick.WorldID{Kind: "cave"}, Travellers: party, Returned: "no", Routed: true},
		{World: tick.WorldID{Kind: "duel", Key: tick.MatchPrefix + "A"}, Travellers: []players.Traveller{{Player: "ann", Match: &tick.Match{}}}, Made: true, Size: 2},
	} {
		text, _ := json.Marshal(letter{Parcel: &parcel})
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
		r.directory.Join(alone{rig: r})
		waiter := r.join("the waiter", "park")
		waiter.command(Wait{})
		r.settle()
		_, _ = r.directory.Draw(r.directory.Rounds()[0].Queue, map[int64][]players.Offer{1: r.directory.Offers(1), 2: l.Offers})
		r.directory.Answer(l.Calls)
		if l.Parcel != nil && l.Parcel.Check() == nil {
			r.directory.Arrive(l.Parcel, nil)
		}
		r.settle()
		waiter.leave()
		r.wantNothingLeft()
	})
}
