package world

import (
	"cmp"
	"errors"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// TravelFailure is what OnTravelFailed is told.
type TravelFailure struct {
	Party  []ecs.ID
	Reason error
}

// party checks that entities are players who can set off. Its errors are fit to show to them.
func (w *World) party(entities []ecs.ID) ([]*player, error) {
	var party []*player
	for _, e := range entities {
		p := w.roster.byEntity[e]
		if p == nil || p.spectator || p.leaving {
			return nil, errors.New("one of the party is no longer here")
		}
		if !slices.Contains(party, p) {
			party = append(party, p)
		}
	}
	if len(party) == 0 {
		return nil, errors.New("the party is empty")
	}
	return party, nil
}

// Travel asks for a party to be moved to another world.
func (w *World) Travel(to tick.WorldID, entities []ecs.ID) error {
	party, err := w.party(entities)
	kind, unknown := w.game.Kind(to.Kind)
	if err != nil || unknown != nil {
		return errors.Join(err, unknown)
	}
	if w.parking() {
		return errors.New(w.closing.Text)
	}
	checkRoom(len(w.out.Travels), "travels")
	travel := tick.Travel{To: to}
	for _, p := range party {
		travel.Seats = append(travel.Seats, p.seat)
	}
	to = tick.WorldID{Kind: kind.Name, Key: cmp.Or(to.Key, "0")}
	travel.AlreadyLeft = w.isSure(kind, to.Key, party)
	for _, p := range party {
		if leave := (tick.Leave{Seat: p.seat, Cause: tick.Travelled, To: to}); travel.AlreadyLeft {
			w.noteHome(leave)
			w.depart(p.entity, leave)
		} else {
			w.table.OnRollback(func() { p.travels = p.travels[:len(p.travels)-1] })
			p.travels = append(p.travels, travel.Seats)
		}
	}
	w.out.Travels = append(w.out.Travels, travel)
	return nil
}

// isSure reports whether the server could only say yes to a travel, so that the party need not wait a tick to hear it:
// the world is another, is open to all and has no limit, and nothing else may be about to move any of them.
func (w *World) isSure(kind *rules.Kind, key string, party []*player) bool {
	return kind.MaxPlayers == 0 && !rules.IsSecret(key) && rules.CheckKey(key) == nil && (kind != w.config.Kind || key != w.config.Key) &&
		!slices.ContainsFunc(party, func(p *player) bool { return len(p.travels) > 0 || w.columns[queuedColumn].Present().Has(p.slot) })
}

func (w *World) setBack(setback tick.TransferFailure) {
	var party []ecs.ID
	for _, seat := range setback.Seats {
		if p := w.roster.bySeat[seat]; p != nil {
			party = append(party, p.entity)
			if i := slices.IndexFunc(p.travels, func(seats []tick.Seat) bool { return slices.Equal(seats, setback.Seats) }); i >= 0 {
				p.travels = slices.Delete(p.travels, i, i+1)
			}
		}
	}
	if len(party) > 0 {
		w.runEach(occasion{trigger: rules.OnTravelFailed}, subject{player: w.PlayerID(party[0])}, 0, TravelFailure{party, errors.New(setback.Reason)})
	}
}

// callOffTravels fails the travels that a shutdown leaves no tick for.
func (w *World) callOffTravels() {
	for _, e := range w.Everyone() {
		for p := w.roster.byEntity[e]; w.parking() && len(p.travels) > 0; {
			w.setBack(tick.TransferFailure{Seats: p.travels[0], Reason: w.closing.Text})
		}
	}
}

// lastLeave is how a player leaves a world that closes. One who has been sent elsewhere still goes there.
func (w *World) lastLeave(p *player) tick.Leave {
	if len(p.travels) > 0 && w.over {
		return tick.Leave{Seat: p.seat, Cause: tick.Travelled}
	}
	leave := *w.closing
	leave.Seat = p.seat
	return leave
}

// noteHome makes this world the home of one who travels from it, so that they have it even if the server stops while
// they are on their way.
func (w *World) noteHome(leave tick.Leave) {
	if p := w.roster.bySeat[leave.Seat]; p != nil && leave.Cause == tick.Travelled && !rules.IsSecret(w.config.Key) {
		standing := w.resumeState(p)
		standing.HomeKind, standing.HomeKey = w.config.Kind.Name, w.config.Key
	}
}

// SendHome has a player leave at the end of the tick, for the world that they came from.
func (w *World) SendHome(e ecs.ID) {
	if p := w.roster.byEntity[e]; p != nil && !p.spectator && !p.leaving {
		standing := w.resumeState(p)
		w.depart(e, tick.Leave{Cause: tick.Travelled, To: standing.Home()})
		standing.HomeKind, standing.HomeKey = "", ""
	}
}
