package players

import (
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/ops/metrics"
	"github.com/orrery/orrery/internal/server/worlds"
)

// Seats counts the seats.
func (d *Directory) Seats() int { return len(d.seats) }

// Seated reports whether a player has a seat.
func (d *Directory) Seated(player string) bool { return d.seats[player] != nil }

// Knows reports whether a player has a seat, or a goodbye that waits for their client.
func (d *Directory) Knows(player string) bool {
	_, waits := d.farewells[player]
	return waits || d.Seated(player)
}

// Playing reports whether a player has a character in a world, or is on their way to having one.
func (d *Directory) Playing(player string) bool {
	s := d.seats[player]
	if s == nil {
		return false
	}
	return !s.login.spectator || !s.spectator && s.world != nil
}

// Holder returns the run that has a player's character in memory, or nil, and their seat there.
func (d *Directory) Holder(player string) (*worlds.Run, tick.Seat) {
	s := d.seats[player]
	if s == nil || s.spectator || s.world == nil {
		return nil, 0
	}
	return s.world.Run, s.number
}

// PlayerAt returns the player whose character is in a run at a seat, or "".
func (d *Directory) PlayerAt(run *worlds.Run, number tick.Seat) string {
	w := d.occupancy[run]
	if w == nil {
		return ""
	}
	if s := w.seats[number]; s != nil && !s.spectator && s.inWorld() {
		return s.player
	}
	return ""
}

// Census returns the directory's part of a world's census.
func (d *Directory) Census(run *worlds.Run) metrics.WorldCensus {
	census := run.Census()
	w := d.occupancy[run]
	if w == nil {
		return census
	}
	for _, s := range w.seats {
		if s.state != present {
			continue
		}
		census.Acts += s.mailbox.Waiting()
		if s.conn == nil {
			census.Away++
		}
	}
	return census
}

// Occupant is a player who has a seat.
type Occupant struct {
	Player    string
	Account   string       // The account that is linked to Player, if there is one.
	World     tick.WorldID // It is zero between worlds.
	Entity    uint64       // It is 0 unless they are present.
	Spectator bool
	Socket    session.Socket // It is nil while the client is away.
}

// Occupants lists everyone who has a seat that is not locked, in no order.
func (d *Directory) Occupants() (occupants []Occupant) {
	for _, s := range d.seats {
		if s.state == locked {
			continue
		}
		o := Occupant{Player: s.player, Account: s.account, Spectator: s.spectator}
		if s.world != nil {
			o.World = s.world.ID
		}
		if s.state == present {
			o.Entity = s.visit.Entity()
		}
		if s.conn != nil {
			o.Socket = s.conn.Socket
		}
		occupants = append(occupants, o)
	}
	return occupants
}

// Audience returns the sockets of the clients in a world, or with the zero id of all clients. It
// leaves out those that have not had their welcome.
func (d *Directory) Audience(in tick.WorldID) (sockets []session.Socket) {
	for _, s := range d.seats {
		welcomed := s.conn != nil && s.welcome == nil && s.state != locked
		if welcomed && (in.IsZero() || s.world != nil && s.world.ID == in) {
			sockets = append(sockets, s.conn.Socket)
		}
	}
	return sockets
}
