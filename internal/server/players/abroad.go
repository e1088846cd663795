package players

import (
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
)

// In a cluster, a directory opens every world that it needs, and its shell may then find that another node has it. A
// journey there goes as far as any other, and when its party is free it leaves as a parcel. Nothing is reserved at the
// other end, so a world that has filled since the enquiry turns the party back, as one that refuses them does.

// Carrier takes parcels to other nodes. Like a Shell, it neither blocks nor calls back.
type Carrier interface {
	// Carry passes a parcel's seats to a node, and its world if that moves. It then closes the sockets, and sends their
	// clients after them.
	Carry(parcel *Parcel, node int64, sockets []Socket)
	// Enquire finds the node that has a world, and asks its Vet about a party. It calls answer, as the directory's
	// goroutine, with the refusal, or with "" if there is none or it cannot tell in good time.
	Enquire(to tick.WorldID, size int, answer func(refusal string))
}

// Join makes the directory one of a cluster's. Its shell must from then on give it only players whose seat is this node's.
func (d *Directory) Join(carrier Carrier) { d.carrier, d.farewells = carrier, map[string]expected{} }

// Elsewhere takes the place of Opened and Ended, for a world that another node has.
func (d *Directory) Elsewhere(w *World, node int64) {
	d.unlist(w)
	w.away, w.opened, w.shut = node, true, false
	for _, j := range slices.Clone(w.journeys) {
		d.setOff(j)
	}
}

// sendOn sends a party that is free to the node that has its world.
func (d *Directory) sendOn(j *journey) {
	p := &Parcel{
		World: j.wanted, Run: j.to.ID, Again: j.again, Copy: j.copy, Origin: j.origin, Forced: j.forced, Routed: j.routed, Held: j.held, Made: j.made,
		Size: j.size, Setback: j.setback,
	}
	var sockets []Socket
	for _, s := range j.seats {
		if len(s.lockers) > 0 { // whoever waits for the character does so here
			s.journey = nil
			d.free(s)
			continue
		}
		t := d.pack(s, p, &sockets)
		if m, ok := j.matched[s]; ok {
			t.Match, t.Origin = &m.Match, m.origin
		}
	}
	j.seats = nil
	if len(p.Travellers) > 0 {
		d.carrier.Carry(p, j.to.away, sockets)
	}
}

// Move gives a world its last tick here. Once that is saved or handed over, the world goes to a node with all who are in
// it. It reports false if the world is not running.
func (d *Directory) Move(w *World, node int64) bool {
	if !w.opened || w.shut {
		return false
	}
	w.shut, w.movesTo = true, node
	if w.Kind.Unsaved {
		w.Inbox.Flush()
	}
	w.Inbox.Stop()
	return true
}

// moveOut follows the last save of a world that moves.
func (d *Directory) moveOut(w *World) {
	p := &Parcel{World: w.ID, Moves: true, State: w.State}
	var sockets []Socket
	for _, s := range sortedWhere(w.seats, func(s *seat) bool { return (s.phase == present || s.phase == leaving) && len(s.lockers) == 0 }) {
		delete(w.seats, s.number)
		d.withdraw(s)
		d.pack(s, p, &sockets)
	}
	d.carrier.Carry(p, w.movesTo, sockets)
}

// Knows reports whether a player has a seat here, or a goodbye that waits for their client.
func (d *Directory) Knows(player string) bool {
	_, waits := d.farewells[player]
	return waits || d.Seated(player)
}

// Restart undoes Stop, once every world has ended and every link has been dropped. Whoever is left is forgotten.
func (d *Directory) Restart() {
	for _, s := range d.seats {
		s.turn++
		s.ticket = nil
	}
	clear(d.seats)
	clear(d.parked)
	clear(d.failures)
	clear(d.farewells)
	d.stopping = false
}

func (d *Directory) sweepAbroad(now time.Time) {
	maps.DeleteFunc(d.farewells, func(_ string, e expected) bool { return !now.Before(e.until) })
	waiting := d.gathering
	d.gathering = nil
	for _, j := range waiting {
		j.listed = false
		if slices.Contains(j.to.journeys, j) {
			d.setOff(j)
		}
	}
}
