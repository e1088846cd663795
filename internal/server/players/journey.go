package players

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// journey is a party on its way into a world, which has a place reserved for each. They join in one tick, once all are
// free and the world is open, and it takes all or none.
type journey struct {
	seats  []*seat
	to     *World
	wanted tick.WorldID // of which that may be a copy
	origin tick.WorldID // where they go back to if it refuses them; zero for those who come from no world

	forced  bool   // they are let in even if it is full
	routed  bool   // Route chose the world, and so perhaps the client
	held    bool   // the store says that they belong there
	setback string // why they are coming back, if they are
	matched map[*seat]matched

	// In a cluster.
	made       bool // the secret world was named for this party, and may not be running yet
	again      bool // see Parcel.Again
	seeks      bool // the secret world is not known to exist
	copy, skip int  // the number of the copy that it is for, and of the first that other nodes have not found full
	size       int  // of the whole match, until its parts have been gathered
	since      time.Time
	listed     bool            // in the directory's gathering
	carried    *tick.Character // its one player, as they were in the Unsaved world that has moved
}

// free reports whether the party is ready to go in.
func (j *journey) free() bool {
	return !slices.ContainsFunc(j.seats, func(s *seat) bool { return s.phase != reserved })
}

type matched struct {
	tick.Match
	origin, to tick.WorldID
}

// book reserves places for a party, or says why not.
func (d *Directory) book(j *journey, party []*seat, to tick.WorldID) *wire.Goodbye {
	spectator := party[0].spectator
	to, refusal := d.resolve(to, j, spectator)
	if refusal != nil {
		return refusal
	}
	kind, _ := d.rules.Kind(to.Kind)
	most, who := kind.MaxPlayers, "players"
	if spectator {
		most, who = kind.MaxSpectators, "spectators"
	}
	fits := func(at tick.WorldID) bool {
		taken := 0
		if d.isOpen(at) {
			taken = *d.worlds[at].count(spectator)
		}
		return j.forced || j.seeks || most == 0 && !spectator || taken+len(party) <= most
	}
	j.wanted = to
	for j.copy = 1; j.copy < j.skip || !fits(to); {
		if !kind.Copies || spectator || isSecret(to) || len(party) > most {
			return full(who, most)
		}
		j.copy++
		to.Key = rules.CopyKey(j.wanted.Key, j.copy)
	}
	sought := j.seeks && (!d.isOpen(to) || d.worlds[to].Sought)
	w, refusal := d.Open(to)
	if refusal != nil {
		return refusal
	}
	j.to, j.seats, w.Sought = w, party, sought
	j.to.journeys = append(j.to.journeys, j)
	for _, s := range party {
		s.journey = j
		*j.to.count(spectator)++
	}
	return nil
}

func full(who string, most int) *wire.Goodbye {
	return wire.NewGoodbye(wire.Full, fmt.Sprintf("the world is full: the most %s that it takes is %d", who, most))
}

// rebook finds new places for the party of a journey that was cancelled, or turns them back.
func (d *Directory) rebook(j *journey, party []*seat) {
	if refusal := d.book(j, party, j.wanted); refusal != nil {
		d.turnBack(j, party, refusal)
	} else {
		d.setOff(j)
	}
}

// withdraw takes a seat off its journey, if it is on one. The others go on without it.
func (d *Directory) withdraw(s *seat) {
	if j := s.journey; j != nil {
		s.journey = nil
		j.seats = slices.DeleteFunc(j.seats, func(other *seat) bool { return other == s })
		d.vacate(j.to, s.spectator)
		d.setOff(j)
	}
}

// cancel undoes a journey that has not set off, and returns who was on it.
func (d *Directory) cancel(j *journey) []*seat {
	party := j.seats
	j.seats = nil
	for _, s := range party {
		s.journey = nil
		d.vacate(j.to, s.spectator)
	}
	d.setOff(j)
	return party
}

// setOff asks the world to take a party, if all is ready.
func (d *Directory) setOff(j *journey) {
	w := j.to
	if len(j.seats) > 0 && (!w.opened || w.shut || !j.free() || j.size > 0 && w.away == 0 && !d.gathered(j)) {
		return
	}
	w.journeys = slices.DeleteFunc(w.journeys, func(other *journey) bool { return other == j })
	if len(j.seats) == 0 {
		return
	}
	if w.away != 0 {
		d.sendOn(j)
		return
	}
	if d.tooFew(j) {
		d.turnBack(j, d.cancel(j), wire.NewGoodbye(wire.Busy, "the match was cancelled, since too few of its players came"))
		return
	}
	var joins []tick.Join
	setback := tick.TransferFailure{Reason: j.setback}
	for _, s := range j.seats {
		d.lastSeat++
		s.phase, s.world, s.number, w.seats[d.lastSeat] = joining, w, d.lastSeat, s
		join := tick.Join{
			Seat: s.number, Player: s.player, Account: s.account, Params: s.login.params,
			Character: cmp.Or(j.carried, s.character), Spectator: s.spectator,
			Party: j.seats[0].number, HeldHere: j.held, SkipAdmit: j.setback != "", Home: j.homeOf(s),
		}
		if m, ok := j.matched[s]; ok {
			m.to = w.ID
			s.match = &m
		}
		if s.match != nil && s.match.to == w.ID { // also if the world failed before it had saved them
			join.Match = &s.match.Match
		}
		joins, setback.Seats = append(joins, join), append(setback.Seats, s.number)
	}
	links := linksOf(j.seats...)
	w.Inbox.Send(func(in *tick.In) {
		in.Joins, in.Connections = append(in.Joins, joins...), append(in.Connections, links...)
		if setback.Reason != "" {
			in.TransferFailures = append(in.TransferFailures, setback)
		}
	})
}

func (j *journey) originOf(s *seat) tick.WorldID {
	if m, ok := j.matched[s]; ok {
		return m.origin
	}
	return j.origin
}

// homeOf is a seat's home once it has arrived.
func (j *journey) homeOf(s *seat) tick.WorldID {
	if origin := j.originOf(s); origin != (tick.WorldID{}) && !isSecret(origin) && !j.forced {
		return origin
	}
	return s.home
}

// travel sets a party off at its world's wish, or tells that why not.
func (d *Directory) travel(from *World, travel tick.Travel) {
	var party []*seat
	for _, number := range travel.Seats {
		if s := from.seats[number]; s != nil && s.phase == present {
			party = append(party, s)
		}
	}
	j, reason := &journey{origin: from.ID}, ""
	if to, refusal := d.resolve(travel.To, j, false); len(party) < len(travel.Seats) {
		reason = "one of the party is already leaving"
	} else if refusal == nil && to == from.ID {
		reason = "they are there already"
	} else {
		refusal = d.book(j, party, travel.To)
		if refusal != nil {
			reason = refusal.Reason
		}
	}
	if reason == "" {
		d.depart(j)
	} else {
		from.callOff(travel, reason)
	}
}

func (w *World) callOff(travel tick.Travel, reason string) {
	w.Inbox.Send(func(in *tick.In) {
		in.TransferFailures = append(in.TransferFailures, tick.TransferFailure{Seats: travel.Seats, Reason: reason})
	})
}

// catchUp finds places for a party that has left without asking. One whose time there was over leaves on arrival.
func (d *Directory) catchUp(from *World, travel tick.Travel) {
	j, party := &journey{origin: from.ID}, make([]*seat, len(travel.Seats))
	for i, number := range travel.Seats {
		s := from.seats[number]
		d.withdraw(s) // from a match that was made before their leaving the queue was known
		party[i], s.phase, s.sentTo = s, leaving, tick.WorldID{}
	}
	if refusal := d.book(j, party, travel.To); refusal != nil {
		d.turnBack(j, party, refusal)
		return
	}
	for _, s := range party {
		s.sentTo = j.to.ID
	}
}

// depart has each world let go of its part of a party in one tick, and so in one save.
func (d *Directory) depart(j *journey) {
	leaves, to := map[*World][]tick.Leave{}, j.to.ID
	if j.seeks { // its kind is a guess, which the store must not be told
		to.Kind = ""
	}
	for _, s := range j.seats {
		s.phase, s.sentTo = leaving, to
		if s.link != nil {
			s.since = d.shell.Now()
		}
		leave := tick.Leave{Seat: s.number, Cause: tick.Travelled, To: to}
		if m, ok := j.matched[s]; ok {
			leave.Match = &m.Match
		}
		leaves[s.world] = append(leaves[s.world], leave)
	}
	for w, leaves := range leaves {
		w.Inbox.Send(func(in *tick.In) { in.Leaves = append(in.Leaves, leaves...) })
	}
}

// turnBack sends those of a journey who are free where they came from, with the reason why.
func (d *Directory) turnBack(j *journey, party []*seat, refusal *wire.Goodbye) {
	for len(party) > 0 {
		origin := j.originOf(party[0])
		together := slices.DeleteFunc(slices.Clone(party), func(s *seat) bool { return j.originOf(s) != origin })
		party = slices.DeleteFunc(party, func(s *seat) bool { return j.originOf(s) == origin })
		back := &journey{forced: true, setback: cmp.Or(refusal.Reason, "refused")}
		switch {
		case origin != (tick.WorldID{}) && !j.forced && d.book(back, together, origin) == nil:
			d.setOff(back)
		case j.held && together[0].link != nil && refusal.Code == wire.Denied: // the store would send them there for ever
			d.route(together[0])
		case origin == (tick.WorldID{}) && refusal.Code != wire.Closed:
			for _, s := range together {
				d.turnAway(s, refusal)
			}
		default: // the world has gone, and Route will know of another
			for _, s := range together {
				if s.phase == reserved {
					d.free(s)
				}
			}
		}
	}
}
