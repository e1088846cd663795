package players

import (
	"cmp"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// Errand is a question about a player.
type Errand struct {
	Player    string
	Account   string // Their own or the linked one. A guest has none.
	Params    map[string]string
	Spectator bool
	Socket    Socket // nil if they are away
	// Abroad is set by the shell if the world that the store says is to have the character runs on another node.
	Abroad bool
	// Onward is set by the shell if the character could not be loaded here, and another node may do better.
	Onward *wire.Goodbye

	seat *seat
	turn uint64
}

// load starts a seat on its way to a world.
func (d *Directory) load(s *seat) {
	s.character = nil
	if s.login.spectator && len(s.lockers) == 0 {
		d.route(s)
		return
	}
	s.phase, s.spectator, s.wish = loading, false, s.login.wish
	d.shell.Load(s.errand())
}

func (d *Directory) route(s *seat) {
	if back := s.back; back != (tick.WorldID{}) {
		s.back = tick.WorldID{}
		d.seatAlone(s, &journey{forced: true}, back)
		return
	}
	s.phase, s.spectator, s.wish, s.home = routing, s.login.spectator, s.login.wish, tick.WorldID{}
	if s.spectator {
		s.character = nil
	}
	d.shell.Route(s.errand())
}

func (s *seat) errand() Errand {
	s.turn++
	errand := Errand{Player: s.player, Params: s.login.params, Spectator: s.login.spectator, seat: s, turn: s.turn}
	errand.Account = tick.AccountOf(s.player, s.account)
	if s.link != nil {
		errand.Socket = s.link.Socket
	}
	return errand
}

// Loaded answers Shell.Load. holder is the world that the store says has the character, or is to have it.
func (d *Directory) Loaded(e Errand, character *tick.Character, holder tick.WorldID, err error) {
	s := e.seat
	if s.turn != e.turn {
		return
	}
	if err != nil {
		d.turnAway(s, cmp.Or(e.Onward, wire.NewGoodbye(wire.Crashed, "the player's character could not be loaded; the server's log says why")))
		return
	}
	standing := resume.Of(character)
	s.character = character
	d.remember(s, standing)
	stopped := d.failures[holder].count >= maxFailures && d.worlds[holder] == nil // it must not keep them from all others
	kind, err := d.rules.Kind(holder.Kind)
	held := holder.Kind != "" && err == nil && !kind.Unsaved && !stopped
	switch {
	case len(s.lockers) > 0 && (!held || !standing.Present):
		d.free(s)
	case !held || !standing.Present && !d.isOpen(holder) && !e.Abroad:
		d.route(s)
	default:
		s.back, s.wish, s.home = tick.WorldID{}, standing.Wish, standing.Home()
		d.seatAlone(s, &journey{forced: true, held: true}, holder)
	}
}

// Routed answers Shell.Route, with a world or a refusal.
func (d *Directory) Routed(e Errand, to tick.WorldID, refusal *wire.Goodbye) {
	switch s := e.seat; {
	case s.turn != e.turn:
	case refusal != nil:
		d.turnAway(s, refusal)
	default:
		d.seatAlone(s, &journey{routed: true}, to)
	}
}

func (d *Directory) seatAlone(s *seat, j *journey, to tick.WorldID) {
	if refusal := d.book(j, []*seat{s}, to); refusal != nil {
		d.turnAway(s, refusal)
		return
	}
	s.phase = reserved
	d.setOff(j)
}
