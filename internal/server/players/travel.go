package players

import (
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/worlds"
)

// A travel is a transfer that a world asks for. Places are reserved first, then the old world lets the
// party go in one tick, and once that is saved the new world takes them. An Unsaved world has no
// save to wait for. A party does not leave for a world that is known to be full or over, and in a cluster
// it may take another node to know that.

// pendingTravel is a travel that has not been booked.
type pendingTravel struct {
	tick.Travel
	checking bool   // Another node is being asked whether it has room.
	refusal  string // What that node said, if it has none.
}

// queueTravel books a travel, after a capacity check if it needs one. A world's travels keep their order.
func (d *Directory) queueTravel(from *occupancy, travel tick.Travel) {
	pending := &pendingTravel{Travel: travel}
	from.travels = append(from.travels, pending)
	if to, needed := d.needsCapacityCheck(travel); needed {
		pending.checking = true
		d.peers.CheckRoom(to, len(travel.Seats), func(refusal string) {
			pending.checking = false
			pending.refusal = refusal
			if from.Accepting() { // Otherwise its last tick sees to its travels.
				d.startPendingTravels(from, false)
			}
		})
	}
	d.startPendingTravels(from, false)
}

// needsCapacityCheck reports whether a travel's world may be on another node, and may turn it down.
func (d *Directory) needsCapacityCheck(travel tick.Travel) (to tick.WorldID, needed bool) {
	if !d.peers.HasPeers() {
		return to, false
	}
	var trial transfer
	to, refusal := d.resolve(travel.To, &trial, false)
	if refusal != nil || trial.secret != secretKnown {
		return to, refusal == nil && trial.secret == secretUnproven
	}
	kind, _ := d.game.Kind(to.Kind)
	run := d.Worlds.Accepting(to)
	knownHere := run != nil && (run.Ready() || worlds.IsSecret(to))
	return to, !knownHere && kind.MaxPlayers > 0 && !kind.Copies
}

// startPendingTravels carries out the travels whose turn has come. After a world's last tick, none
// waits for its capacity check.
func (d *Directory) startPendingTravels(from *occupancy, lastTick bool) {
	for len(from.travels) > 0 && (lastTick || !from.travels[0].checking) {
		next := from.travels[0]
		from.travels = from.travels[1:]
		if next.refusal == "" {
			d.startTravel(from, next.Travel)
		} else {
			from.failTravel(next.Travel, next.refusal)
		}
	}
}

// startTravel books a party's places and has its world let it go, or tells that world why not.
func (d *Directory) startTravel(from *occupancy, travel tick.Travel) {
	var party []*seat
	for _, number := range travel.Seats {
		if s := from.seats[number]; s != nil && s.state == present {
			party = append(party, s)
		}
	}
	t := &transfer{reason: forTravel, origin: from.ID}
	to, refusal := d.resolve(travel.To, t, false)
	if len(party) < len(travel.Seats) {
		from.failTravel(travel, "one of the party is already leaving")
		return
	}
	if refusal == nil && to == from.ID {
		from.failTravel(travel, "they are there already")
		return
	}
	if refusal := d.book(t, party, travel.To); refusal != nil {
		from.failTravel(travel, refusal.Reason)
		return
	}
	d.depart(t)
}

func (w *occupancy) failTravel(travel tick.Travel, reason string) {
	failure := tick.TransferFailure{Seats: travel.Seats, Reason: reason}
	w.Inbox.Send(func(in *tick.In) { in.TransferFailures = append(in.TransferFailures, failure) })
}

// depart has each world let go of its part of a party in one tick, and so in one save. These leaves do
// not wait in the players' mailboxes, so a command that no tick has taken yet is answered "left".
func (d *Directory) depart(t *transfer) {
	to := t.to.ID
	if t.secret == secretUnproven {
		to.Kind = "" // Its kind is a guess, which the store must not be told.
	}
	leavesByWorld := map[*occupancy][]tick.Leave{}
	for _, s := range t.seats {
		d.transition(s, leaveAsked)
		d.restartTimeout(s)
		s.sentTo = to
		leave := tick.Leave{Seat: s.number, Cause: tick.Travelled, To: to}
		if place, isMatched := t.matched[s]; isMatched {
			leave.Match = &place.Match
		}
		leavesByWorld[s.world] = append(leavesByWorld[s.world], leave)
	}
	for w, leaves := range leavesByWorld {
		w.Inbox.Send(func(in *tick.In) { in.Leaves = append(in.Leaves, leaves...) })
	}
}

// bookDeparted finds places for a party that has left in the tick that asked, as it may when its
// destination has no limit. A player whose time in the old world was over leaves the new one on arrival.
func (d *Directory) bookDeparted(from *occupancy, travel tick.Travel) {
	var party []*seat
	for _, number := range travel.Seats {
		s := from.seats[number]
		d.withdraw(s) // It may be in a match that was made before its leaving the queue was known.
		d.transition(s, leaveAsked)
		s.sentTo = tick.WorldID{}
		party = append(party, s)
	}
	t := &transfer{reason: forTravel, origin: from.ID}
	if refusal := d.book(t, party, travel.To); refusal != nil {
		d.sendBack(t, party, refusal)
		return
	}
	for _, s := range party {
		s.sentTo = t.to.ID
	}
}
