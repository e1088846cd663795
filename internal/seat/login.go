package seat

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/orrery/orrery/internal/schema"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/internal/world"
)

// PatienceTime is how long a client is kept waiting for a world.
const PatienceTime = 10 * time.Second

// Identity is who a client has been found to be.
type Identity struct {
	Player, Token string
	New           bool     // there is nothing to load
	Nodes         []string // for the welcome
}

// login is what a client asked for. One that asks for the same as before is given back the seat that it had.
type login struct {
	params    map[string]string
	spectator bool
	wish      uint64
}

// Errand is a question about a player.
type Errand struct {
	Player    string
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

// Login gives a client its player's seat, or a new one.
func (d *Directory) Login(link *Link, who Identity, hello *wire.Hello) {
	if hello.Session == 0 {
		hello.Session = schema.MaxNumber + link.number // no client can name it
	}
	s, known := d.seats[who.Player]
	switch farewell := d.farewell(who.Player, hello); {
	case link.closed.Load():
		return
	case farewell != nil:
		link.close(farewell)
		return
	case d.stopping:
		link.close(ShuttingDown())
		return
	case !known:
		s = &seat{player: who.Player, recall: &world.Standing{}}
		d.seats[s.player] = s
	case s.session.outgrown(hello):
		link.close(superseded())
		return
	case !d.displace(s, link, hello):
		return
	}
	asked, _ := json.Marshal([]any{hello.Spectator, hello.Params}) // which sorts the keys
	if s.login = (login{hello.Params, hello.Spectator, xxh3.Hash(asked)}); s.login.wish != s.wish {
		s.back = tick.Address{}
	}
	s.link, s.since, s.quit, s.goodbye, link.seat = link, d.shell.Now(), false, nil, s
	s.expected = expected{}
	s.greeting = &greeting{hello, wire.Welcome{
		Protocol: wire.Version, Game: d.rules.Name, Player: who.Player, Token: who.Token, Schema: &d.rules.Manifest, Nodes: who.Nodes,
	}}
	if who.New || hello.Spectator || s.session.id != 0 || s.phase != loading {
		s.greet()
	}
	switch {
	case who.New:
		d.route(s)
	case s.phase <= routing:
		d.load(s)
	case s.phase == present && !d.evictIfDue(s):
		d.show(s)
	}
}

// displace settles which of two connections has a seat, and reports whether it is the one that has just asked. That is
// the one whose hello came last, except that a client which is only coming back yields to one that has logged in since.
func (d *Directory) displace(s *seat, link *Link, hello *wire.Hello) bool {
	other := s.link
	if other == nil {
		return true
	}
	same, goodbye := s.client() == hello.Session, wire.NewGoodbye(wire.Replaced, "this player has logged in somewhere else")
	if same {
		goodbye = superseded()
	}
	if !other.closed.Load() && (link.number < other.number || !same && hello.Epoch > 0) {
		link.close(goodbye)
		return false
	}
	d.detach(s, goodbye)
	s.session.release()
	return true
}

// Superseded is the reason given to a connection whose client has made another, which is nobody's fault.
const Superseded = "the client has made a newer connection"

func superseded() *wire.Goodbye { return wire.NewGoodbye(wire.Timeout, Superseded) }

// Drop ends a connection, with a goodbye unless it has ended by itself. A player who has not quit keeps their seat for
// the grace.
func (d *Directory) Drop(link *Link, goodbye *wire.Goodbye, quit bool) {
	s := link.seat
	if s == nil {
		link.close(goodbye)
		return
	}
	d.detach(s, goodbye)
	if s.quit = quit || !s.entered; s.quit { // one who never saw a world has nothing to come back to
		d.abandon(s)
	}
	if s.phase == present && !d.evictIfDue(s) {
		s.session.release()
		d.tellWorld(s)
	}
}

func (d *Directory) detach(s *seat, goodbye *wire.Goodbye) {
	if s.greeting != nil {
		s.link.close(goodbye)
	} else {
		s.session.detach(goodbye)
	}
	s.link.seat = nil
	s.link, s.greeting, s.since = nil, nil, d.shell.Now()
}

// abandon gives up on a seat that has not yet got as far as a world. A traveller goes on to arrive, and leaves from there.
func (d *Directory) abandon(s *seat) {
	if len(s.lockers) > 0 && (s.phase == loading || s.phase == reserved && s.journey.held) || s.phase == reserved && s.journey.carried != nil {
		return // a world may still have them, and must see them go
	}
	if s.phase <= routing || s.phase == reserved && s.journey.origin == (tick.Address{}) {
		d.withdraw(s)
		d.free(s)
	}
}

// load starts a seat on its way to a world.
func (d *Directory) load(s *seat) {
	if s.character = nil; s.login.spectator && len(s.lockers) == 0 {
		d.route(s)
		return
	}
	s.phase, s.spectator, s.wish = loading, false, s.login.wish
	d.shell.Load(s.errand())
}

func (d *Directory) route(s *seat) {
	if back := s.back; back != (tick.Address{}) {
		s.back = tick.Address{}
		d.seatAlone(s, &journey{forced: true}, back)
		return
	}
	s.phase, s.spectator, s.wish, s.home = routing, s.login.spectator, s.login.wish, tick.Address{}
	if s.spectator {
		s.character = nil
	}
	d.shell.Route(s.errand())
}

func (s *seat) errand() Errand {
	s.turn++
	errand := Errand{Player: s.player, Params: s.login.params, Spectator: s.login.spectator, seat: s, turn: s.turn}
	if s.link != nil {
		errand.Socket = s.link.Socket
	}
	return errand
}

// Loaded answers Shell.Load. holder is the world that the store says has the character, or is to have it.
func (d *Directory) Loaded(e Errand, character *tick.Character, holder tick.Address, err error) {
	s := e.seat
	if s.turn != e.turn {
		return
	}
	if err != nil {
		d.turnAway(s, cmp.Or(e.Onward, wire.NewGoodbye(wire.Crashed, "the player's character could not be loaded; the server's log says why")))
		return
	}
	standing := world.StandingOf(character)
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
		s.back, s.wish, s.home = tick.Address{}, standing.Wish, standing.Home()
		d.seatAlone(s, &journey{forced: true, held: true}, holder)
	}
}

// Routed answers Shell.Route, with a world or a refusal.
func (d *Directory) Routed(e Errand, to tick.Address, refusal *wire.Goodbye) {
	switch s := e.seat; {
	case s.turn != e.turn:
	case refusal != nil:
		d.turnAway(s, refusal)
	default:
		d.seatAlone(s, &journey{routed: true}, to)
	}
}

func (d *Directory) seatAlone(s *seat, j *journey, to tick.Address) {
	if refusal := d.book(j, []*seat{s}, to); refusal != nil {
		d.turnAway(s, refusal)
		return
	}
	s.phase = reserved
	d.setOff(j)
}

// turnAway ends a seat that is in no world.
func (d *Directory) turnAway(s *seat, goodbye *wire.Goodbye) {
	if d.stopping {
		goodbye = ShuttingDown()
	}
	if s.link != nil {
		d.detach(s, goodbye)
	}
	d.keepGoodbye(s, goodbye)
	d.free(s)
}

// free is for a seat that is in no world and on no journey. It goes to whoever waits for it, or else ends.
func (d *Directory) free(s *seat) {
	s.turn++
	switch {
	case len(s.lockers) > 0:
		s.phase = locked
		s.lockers[0]()
	case s.link != nil && d.stopping:
		d.turnAway(s, nil)
	case s.link != nil, s.expected.client != 0 && !d.stopping:
		d.load(s)
	default:
		if s.phase = locked; d.stopping {
			d.park(s)
		}
		delete(d.seats, s.player)
	}
}

// Lock takes a player out of their world, if they are in one, and then calls granted, which must not wait. Nobody has
// the character from then until Unlock.
func (d *Directory) Lock(player string, goodbye *wire.Goodbye, granted func()) {
	s, known := d.seats[player]
	if !known {
		s = &seat{player: player, recall: &world.Standing{}}
		d.seats[player] = s
	}
	if s.lockers = append(s.lockers, granted); s.link != nil {
		d.detach(s, goodbye)
	}
	switch d.keepGoodbye(s, goodbye); {
	case !known: // their world may be on its way back
		d.load(s)
	case s.phase == present:
		d.evictIfDue(s)
	default:
		d.abandon(s)
	}
}

// Unlock ends what Lock granted.
func (d *Directory) Unlock(player string) {
	s := d.seats[player]
	if s == nil || len(s.lockers) == 0 { // it went in a Restart
		return
	}
	s.lockers, s.back = s.lockers[1:], tick.Address{}
	d.outdate(s, tick.Address{})
	d.free(s)
}
