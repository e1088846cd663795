package world

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
)

const maxMode = 64 // bytes

// queued is laid out as sim.Queued. The component is the truth: the server's queues follow it, so they are saved
// and restored with it.
type queued struct {
	Queue, Mode string
	Rating      float64
	Since       int64
	Leader      ecs.ID
}

// Enqueue puts a party in a queue. Its errors are fit to show to them.
func (w *World) Enqueue(name, mode string, rating float64, entities []ecs.ID) error {
	party, err := w.party(entities)
	column := w.columns[queuedColumn]
	switch q := w.game.Queue(name); {
	case err != nil:
		return err
	case q == nil:
		return errors.New("there is no such queue")
	case len(party) > q.Rules.Max:
		return fmt.Errorf("the party has %d players, and a match takes at most %d", len(party), q.Rules.Max)
	case len(mode) > maxMode || math.IsNaN(rating) || math.IsInf(rating, 0):
		return fmt.Errorf("a mode is at most %d bytes, and a rating a finite number", maxMode)
	case slices.ContainsFunc(party, func(p *player) bool { return column.Present().Has(p.slot) }):
		return errors.New("one of the party is already in a queue")
	}
	for _, p := range party {
		*(*queued)(column.Put(p.slot)) = queued{name, mode, rating, w.Now(), party[0].entity}
	}
	return nil
}

// Dequeue takes a player's party out of its queue, and reports whether it was in one.
func (w *World) Dequeue(e ecs.ID) bool {
	column := w.columns[queuedColumn]
	if !column.Has(e) {
		return false
	}
	if w.roster.parties == nil {
		w.roster.parties = ecs.NewIndex(column, leaderOf)
	}
	for _, member := range ecs.Find[ecs.ID](w.roster.parties, leaderOf(column.Read(e))) {
		slot, _ := w.table.Slot(member)
		column.Remove(slot)
	}
	return true
}

func leaderOf(value unsafe.Pointer) ecs.ID { return (*queued)(value).Leader }

func (w *World) publishTickets() {
	if w.roster.parties != nil {
		w.roster.parties.Settle()
	}
	if w.tickets.Unchanged() {
		return
	}
	column := w.columns[queuedColumn]
	for slot := range w.tickets.Settle().All() {
		p := w.roster.byEntity[w.table.ID(slot)]
		if p == nil {
			continue
		}
		ticket := tick.Ticket{Seat: p.seat, Leader: p.seat}
		if column.Present().Has(slot) {
			q := (*queued)(column.At(slot))
			ticket.Queue, ticket.Mode, ticket.Rating, ticket.Waited = q.Queue, q.Mode, q.Rating, w.Now()-q.Since
			if leader := w.roster.byEntity[q.Leader]; leader != nil {
				ticket.Leader = leader.seat
			}
		}
		w.out.Tickets = append(w.out.Tickets, ticket)
	}
}
