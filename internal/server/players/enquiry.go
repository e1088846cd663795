package players

import (
	"cmp"

	"github.com/orrery/orrery/internal/engine/tick"
)

// A party does not leave its world for one that is full or over. In a cluster it takes another node to know that.

// enquiry is a travel that has not been booked.
type enquiry struct {
	tick.Travel
	answered bool
	refusal  string
}

// enquire is travel, after the word of the node that has the world if that is needed. A world's travels keep their order.
func (d *Directory) enquire(from *World, travel tick.Travel) {
	e := &enquiry{Travel: travel, answered: true}
	from.enquiries = append(from.enquiries, e)
	if to, doubtful := d.doubts(travel); doubtful {
		e.answered = false
		d.carrier.Enquire(to, len(travel.Seats), func(refusal string) {
			e.answered, e.refusal = true, refusal
			if !from.shut { // or else its last tick sees to them
				d.followUp(from, false)
			}
		})
	}
	d.followUp(from, false)
}

// doubts reports whether a travel is to a world that may be on another node, and may have no place for the party.
func (d *Directory) doubts(travel tick.Travel) (to tick.WorldID, doubtful bool) {
	if d.carrier == nil {
		return to, false
	}
	var j journey
	to, refusal := d.resolve(travel.To, &j, false)
	if refusal != nil || j.made || j.seeks {
		return to, refusal == nil && j.seeks
	}
	kind, _ := d.rules.Kind(to.Kind)
	here := d.isOpen(to) && (d.worlds[to].opened || isSecret(to))
	return to, !here && kind.MaxPlayers > 0 && !kind.Copies
}

// followUp carries out the travels whose turn has come. After a world's last tick, none waits.
func (d *Directory) followUp(from *World, last bool) {
	for len(from.enquiries) > 0 && (last || from.enquiries[0].answered) {
		e := from.enquiries[0]
		from.enquiries = from.enquiries[1:]
		if e.refusal == "" {
			d.travel(from, e.Travel)
		} else {
			from.callOff(e.Travel, e.refusal)
		}
	}
}

// Vet returns why a world that runs here has no room for a party, or "". It reserves nothing.
func (d *Directory) Vet(to tick.WorldID, size int) string {
	w := cmp.Or(d.secret[to.Key], d.worlds[to])
	if w == nil || w.shut || w.Kind.MaxPlayers == 0 || w.players+size <= w.Kind.MaxPlayers {
		return ""
	}
	return full("players", w.Kind.MaxPlayers).Reason
}
