package players

import (
	"cmp"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/worlds"
)

// transfer is a party on its way into a world, which has a place reserved for each member. They join
// in one tick, once all have left their last world and the new one is loaded. It takes all or none.
type transfer struct {
	reason reason
	seats  []*seat
	to     *occupancy
	wanted tick.WorldID // The world that was asked for. The destination may be a copy of it.
	origin tick.WorldID // Where they go back to if they are refused. It is zero if they were nowhere.
	secret secretStatus

	failure string          // Why they are coming back, if the reason is forReturn.
	carried *tick.Character // The one player, as they were in the Unsaved world that has moved here.

	// These are for a match.
	matched   map[*seat]matchPlace
	matchSize int       // How many players the whole match has, until its parts have been gathered.
	since     time.Time // When its first part came to this node.

	// These are for a transfer that goes between nodes.
	copy      int  // The number of the copy of the world that it is for.
	firstCopy int  // Other nodes have found the copies before this one full.
	resent    bool // It has been to a build that could not read it, and that gave up the world.
}

// reason is why a party is being transferred.
type reason uint8

const (
	forTravel    reason = iota // Game code sent them, or a queue made a match of them.
	forLogin                   // Route chose the world, perhaps from what the client said.
	forHome                    // SendHome sent them.
	forResume                  // The store says that the world has their character, or is to have it.
	forReopening               // The world failed or moved under them, and they go to its next run.
	forReturn                  // Another transfer failed, and they go back where they came from.
)

// entitled reports whether the party already belongs to the world. It is then let in even if the
// world is full, and is not sent back if it is refused.
func (t *transfer) entitled() bool { return t.reason != forTravel && t.reason != forLogin }

// secretStatus is what is known of a match or a private world that a transfer is for.
type secretStatus uint8

const (
	secretKnown    secretStatus = iota // It runs here, or the world is not secret at all.
	secretNew                          // It was named for this party, and may not be running yet.
	secretUnproven                     // It is not here, and may be on another node.
)

// matchPlace is how one player came to be in a match.
type matchPlace struct {
	tick.Match
	origin, world tick.WorldID
}

// partyIsFree reports whether all its members have left their last worlds.
func (t *transfer) partyIsFree() bool {
	return !slices.ContainsFunc(t.seats, func(s *seat) bool { return s.state != reserved })
}

func (t *transfer) originOf(s *seat) tick.WorldID {
	if place, isMatched := t.matched[s]; isMatched {
		return place.origin
	}
	return t.origin
}

// homeOf returns what a seat's home will be once it has arrived.
func (t *transfer) homeOf(s *seat) tick.WorldID {
	origin := t.originOf(s)
	if origin.IsZero() || worlds.IsSecret(origin) || t.entitled() {
		return s.home
	}
	return origin
}

// joinIfReady asks the world to take a party, if both are ready. It is called again whenever that may
// have become so. It also forgets a transfer that has nobody left.
func (d *Directory) joinIfReady(t *transfer) {
	w := t.to
	if len(t.seats) > 0 && !d.isReady(t) {
		return
	}
	if len(d.rewrites.versions) > 0 && d.reloadIfRewritten(t) {
		return
	}
	w.transfers = slices.DeleteFunc(w.transfers, func(other *transfer) bool { return other == t })
	switch {
	case len(t.seats) == 0:
	case w.State() == worlds.Elsewhere:
		d.handOffParty(t)
	case d.tooFewForMatch(t):
		const reason = "the match was cancelled, since too few of its players came"
		d.sendBack(t, d.cancel(t), wire.NewGoodbye(wire.Busy, reason))
	default:
		d.join(t)
	}
}

func (d *Directory) isReady(t *transfer) bool {
	if !t.to.Ready() || !t.partyIsFree() {
		return false
	}
	gathersHere := t.matchSize > 0 && t.to.State() != worlds.Elsewhere
	return !gathersHere || d.gather(t)
}

// join sends a party's joins to its world, to be taken in one tick.
func (d *Directory) join(t *transfer) {
	w := t.to
	var joins []tick.Join
	failure := tick.TransferFailure{Reason: t.failure}
	for _, s := range t.seats {
		d.transition(s, joinAsked)
		d.lastSeat++
		s.world = w
		s.number = d.lastSeat
		w.seats[s.number] = s
		if place, isMatched := t.matched[s]; isMatched {
			place.world = w.ID
			s.match = &place
		}
		joins = append(joins, t.joinOf(s))
		failure.Seats = append(failure.Seats, s.number)
	}
	connections := connectionsOf(t.seats...)
	w.Inbox.Send(func(in *tick.In) {
		in.Joins = append(in.Joins, joins...)
		in.Connections = append(in.Connections, connections...)
		if failure.Reason != "" {
			in.TransferFailures = append(in.TransferFailures, failure)
		}
	})
}

func (t *transfer) joinOf(s *seat) tick.Join {
	join := tick.Join{
		Seat:      s.number,
		Player:    s.player,
		Account:   s.account,
		Params:    s.login.params,
		Character: cmp.Or(t.carried, s.character),
		Spectator: s.spectator,
		Party:     t.seats[0].number,
		HeldHere:  t.reason == forResume,
		SkipAdmit: t.reason == forReturn,
		Home:      t.homeOf(s),
	}
	// The match is remembered in the seat, in case the world fails before it has saved its players.
	if s.match != nil && s.match.world == t.to.ID {
		join.Match = &s.match.Match
	}
	return join
}

// withdraw takes a seat off its transfer, if it is on one. The others go on without it.
func (d *Directory) withdraw(s *seat) {
	t := s.transfer
	if t == nil {
		return
	}
	s.transfer = nil
	t.seats = slices.DeleteFunc(t.seats, func(other *seat) bool { return other == s })
	d.vacate(t.to, s)
	d.joinIfReady(t)
}

// cancel undoes a transfer whose joins have not been sent, and returns who was on it.
func (d *Directory) cancel(t *transfer) []*seat {
	party := t.seats
	t.seats = nil
	for _, s := range party {
		s.transfer = nil
		d.vacate(t.to, s)
	}
	d.joinIfReady(t)
	return party
}

// rebook finds new places for the party of a transfer that was cancelled, or sends them back.
func (d *Directory) rebook(t *transfer, party []*seat) {
	if refusal := d.book(t, party, t.wanted); refusal != nil {
		d.sendBack(t, party, refusal)
	} else {
		d.joinIfReady(t)
	}
}

// sendBack deals with a party whose transfer has failed. The players of a match may have come from
// several worlds.
func (d *Directory) sendBack(t *transfer, party []*seat, refusal *wire.Goodbye) {
	for len(party) > 0 {
		origin := t.originOf(party[0])
		var together, rest []*seat
		for _, s := range party {
			if t.originOf(s) == origin {
				together = append(together, s)
			} else {
				rest = append(rest, s)
			}
		}
		d.sendBackTo(origin, t, together, refusal)
		party = rest
	}
}

func (d *Directory) sendBackTo(origin tick.WorldID, t *transfer, party []*seat, refusal *wire.Goodbye) {
	back := &transfer{reason: forReturn, failure: cmp.Or(refusal.Reason, "refused")}
	switch {
	case !origin.IsZero() && !t.entitled() && d.book(back, party, origin) == nil:
		d.joinIfReady(back)
	case t.reason == forResume && party[0].conn != nil && refusal.Code == wire.Denied:
		// To load the character again would send the player to the same world for ever.
		d.transition(party[0], released)
		d.route(party[0])
	case origin.IsZero() && refusal.Code != wire.Closed:
		for _, s := range party {
			d.turnAway(s, refusal)
		}
	default:
		// The world has gone, and Route will know of another. A seat that is still leaving its last
		// world is released once that is saved.
		for _, s := range party {
			if s.state == reserved {
				d.release(s)
			}
		}
	}
}
