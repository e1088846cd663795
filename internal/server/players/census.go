package players

import (
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/metrics"
)

// Census is the directory's part of a world's.
func (w *World) Census() metrics.WorldCensus {
	c := metrics.WorldCensus{
		Kind: w.ID.Kind, Key: w.ID.Key, Label: w.label, State: metrics.Running,
		Players: w.players, Spectators: w.spectators, Saved: !w.Kind.Unsaved,
	}
	if !w.opened {
		c.State = metrics.Loading
	} else if w.shut {
		c.State = metrics.Closing
	}
	for _, s := range w.seats {
		if s.phase == present {
			c.Acts += s.stay.mailbox.Waiting()
			if s.link == nil {
				c.Away++
			}
		}
	}
	return c
}

// Matching counts the players in each queue.
func (d *Directory) Matching() map[string]int {
	counts := map[string]int{}
	for _, q := range d.rules.Queues {
		counts[q.Name] = 0
	}
	for _, t := range d.tickets {
		if t.seat.ticket == t {
			counts[t.Queue]++
		}
	}
	return counts
}

// Occupant is a player who has a seat.
type Occupant struct {
	Player    string
	Account   string       // The account that is linked to Player, if there is one.
	World     tick.WorldID // zero between worlds
	Entity    uint64       // 0 unless they are present
	Spectator bool
	Socket    Socket // nil while they are away
}

// Occupants yields everyone who has a seat, in no order.
func (d *Directory) Occupants(yield func(Occupant) bool) {
	for _, s := range d.seats {
		o := Occupant{Player: s.player, Account: s.account, Spectator: s.spectator}
		if s.world != nil {
			o.World = s.world.ID
		}
		if s.phase == present {
			o.Entity = s.stay.enter.Self
		}
		if s.link != nil {
			o.Socket = s.link.Socket
		}
		if s.phase != locked && !yield(o) {
			return
		}
	}
}

// Audience returns the clients in a world, or with the zero address all of them, but for those who await their welcome.
func (d *Directory) Audience(in tick.WorldID) (sockets []Socket) {
	for o := range d.Occupants {
		if o.Socket != nil && d.seats[o.Player].greeting == nil && (in == tick.WorldID{} || o.World == in) {
			sockets = append(sockets, o.Socket)
		}
	}
	return sockets
}

// Seated reports whether a player has a seat.
func (d *Directory) Seated(player string) bool { return d.seats[player] != nil }

// Running returns the latest run of a world, or nil.
func (d *Directory) Running(id tick.WorldID) *World { return d.worlds[id] }
