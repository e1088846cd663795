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

const maxModeBytes = 64

// Queued has the layout of sim.Queued. That component decides who is in a queue. The server's
// queues only follow it, and so need no saving of their own.
type Queued struct {
	Queue, Mode string
	Rating      float64
	Since       int64
	Leader      ecs.ID
}

func leaderOf(value unsafe.Pointer) ecs.ID { return (*Queued)(value).Leader }

// Enqueue puts a party in a queue. Its errors are fit to show to the players.
func (w *World) Enqueue(name, mode string, rating float64, entities []ecs.ID) error {
	party, err := w.roster.party(entities)
	if err != nil {
		return err
	}
	queue := w.game.Queue(name)
	switch {
	case queue == nil:
		return errors.New("there is no such queue")
	case len(party) > queue.Rules.Max:
		return fmt.Errorf("the party has %d players, and a match takes at most %d", len(party), queue.Rules.Max)
	case len(mode) > maxModeBytes || math.IsNaN(rating) || math.IsInf(rating, 0):
		return fmt.Errorf("a mode is at most %d bytes, and a rating a finite number", maxModeBytes)
	case slices.ContainsFunc(party, w.isQueued):
		return errors.New("one of the party is already in a queue")
	}
	queued := Queued{Queue: name, Mode: mode, Rating: rating, Since: w.Now(), Leader: party[0].entity}
	for _, p := range party {
		*(*Queued)(w.columns[queuedColumn].Put(p.slot)) = queued
	}
	return nil
}

func (w *World) isQueued(p *player) bool { return w.columns[queuedColumn].Present().Has(p.slot) }

// Dequeue takes a player's party out of its queue, and reports whether it was in one.
func (w *World) Dequeue(e ecs.ID) bool {
	column := w.columns[queuedColumn]
	if !column.Has(e) {
		return false
	}
	if w.roster.queuedByLeader == nil {
		w.roster.queuedByLeader = ecs.NewIndex(column, leaderOf)
	}
	for _, member := range ecs.Find[ecs.ID](w.roster.queuedByLeader, leaderOf(column.Read(e))) {
		slot, _ := w.table.Slot(member)
		column.Remove(slot)
	}
	return true
}

// publishTickets tells the server of each player whose Queued component has changed.
func (w *World) publishTickets() {
	if w.roster.queuedByLeader != nil {
		w.roster.queuedByLeader.Settle()
	}
	if w.changes.tickets.Unchanged() {
		return
	}
	for slot := range w.changes.tickets.Settle().All() {
		if p := w.roster.byEntity[w.table.ID(slot)]; p != nil {
			w.out.Tickets = append(w.out.Tickets, w.ticketOf(p))
		}
	}
}

// ticketOf returns a player's ticket, whose Queue is empty if they are in none.
func (w *World) ticketOf(p *player) tick.Ticket {
	ticket := tick.Ticket{Seat: p.seat, Leader: p.seat}
	if !w.isQueued(p) {
		return ticket
	}
	queued := (*Queued)(w.columns[queuedColumn].At(p.slot))
	ticket.Queue = queued.Queue
	ticket.Mode = queued.Mode
	ticket.Rating = queued.Rating
	ticket.Waited = w.Now() - queued.Since
	if leader := w.roster.byEntity[queued.Leader]; leader != nil {
		ticket.Leader = leader.seat
	}
	return ticket
}
