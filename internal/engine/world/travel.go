package world

import (
	"cmp"
	"errors"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// TravelFailure is what an OnTravelFailed handler is given.
type TravelFailure struct {
	Party  []ecs.ID
	Reason error
}

// Travel asks the server to move a party to another world. The players stay here until the answer
// comes in a later inbox, as their leaves or as a transfer failure. If the answer could only be
// yes, they leave in this tick.
func (w *World) Travel(to tick.WorldID, entities []ecs.ID) error {
	party, partyErr := w.roster.party(entities)
	kind, kindErr := w.game.Kind(to.Kind)
	if err := errors.Join(partyErr, kindErr); err != nil {
		return err
	}
	if w.isSuspending() {
		return errors.New(w.closing.leave.Text)
	}
	checkOutgoing(len(w.out.Travels), "travels")
	destination := tick.WorldID{Kind: kind.Name, Key: cmp.Or(to.Key, "0")}
	travel := tick.Travel{To: to, AlreadyLeft: w.canLeaveAtOnce(party, kind, destination.Key)}
	for _, p := range party {
		travel.Seats = append(travel.Seats, p.seat)
	}
	for _, p := range party {
		if travel.AlreadyLeft {
			leave := tick.Leave{Seat: p.seat, Cause: tick.Travelled, To: destination}
			w.noteHome(leave)
			w.queueLeave(p.entity, leave)
		} else {
			w.table.OnRollback(func() { p.pendingTravels = p.pendingTravels[:len(p.pendingTravels)-1] })
			p.pendingTravels = append(p.pendingTravels, travel.Seats)
		}
	}
	w.out.Travels = append(w.out.Travels, travel)
	return nil
}

// canLeaveAtOnce reports whether the server could only say yes to a travel.
func (w *World) canLeaveAtOnce(party []*player, kind *rules.Kind, key string) bool {
	openToAll := kind.MaxPlayers == 0 && !rules.IsSecret(key) && rules.CheckKey(key) == nil
	anotherWorld := kind != w.config.Kind || key != w.config.Key
	mayBeMoved := func(p *player) bool { return len(p.pendingTravels) > 0 || w.isQueued(p) }
	return openToAll && anotherWorld && !slices.ContainsFunc(party, mayBeMoved)
}

// failTravel forgets a pending travel, and runs OnTravelFailed for those of its party who are here.
func (w *World) failTravel(failure tick.TransferFailure) {
	isThisTravel := func(seats []tick.Seat) bool { return slices.Equal(seats, failure.Seats) }
	var party []ecs.ID
	for _, seat := range failure.Seats {
		p := w.roster.bySeat[seat]
		if p == nil {
			continue
		}
		party = append(party, p.entity)
		if i := slices.IndexFunc(p.pendingTravels, isThisTravel); i >= 0 {
			p.pendingTravels = slices.Delete(p.pendingTravels, i, i+1)
		}
	}
	if len(party) > 0 {
		about := subject{player: w.PlayerID(party[0])}
		w.runEach(w.handlers(rules.OnTravelFailed, nil), about, 0, TravelFailure{party, errors.New(failure.Reason)})
	}
}

// failPendingTravels fails the travels whose answers cannot come before a shutdown.
func (w *World) failPendingTravels() {
	for _, e := range w.Everyone() {
		p := w.roster.byEntity[e]
		for w.isSuspending() && len(p.pendingTravels) > 0 {
			w.failTravel(tick.TransferFailure{Seats: p.pendingTravels[0], Reason: w.closing.leave.Text})
		}
	}
}

// noteHome makes this world the home of a player who travels from it, unless it is a match or a
// private world. The home is saved with the leave, so it survives a stop while they are on their way.
func (w *World) noteHome(leave tick.Leave) {
	p := w.roster.bySeat[leave.Seat]
	if p != nil && leave.Cause == tick.Travelled && !rules.IsSecret(w.config.Key) {
		w.resumeState(p).SetHome(w.ID())
	}
}

// SendHome makes a player leave at the end of the tick, for the world that they came from.
func (w *World) SendHome(e ecs.ID) {
	p := w.roster.byEntity[e]
	if p == nil || p.spectator || p.leaving {
		return
	}
	state := w.resumeState(p)
	w.queueLeave(e, tick.Leave{Cause: tick.Travelled, To: state.Home()})
	state.SetHome(tick.WorldID{})
}
