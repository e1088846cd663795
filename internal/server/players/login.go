package players

import (
	"encoding/json"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/orrery/orrery/internal/engine/resume"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/wire"
)

// PatienceTime is how long a client is kept waiting for a world.
const PatienceTime = 10 * time.Second

// Identity is who a client has been found to be.
type Identity struct {
	Player, Token string
	Account       string   // The account that is linked to Player, if there is one.
	New           bool     // there is nothing to load
	Nodes         []string // for the welcome
}

// login is what a client asked for. One that asks for the same as before is given back the seat that it had.
type login struct {
	params    map[string]string
	spectator bool
	wish      uint64
}

// Login gives a client its player's seat, or a new one.
func (d *Directory) Login(link *Link, who Identity, hello *wire.Hello) {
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
		s = &seat{player: who.Player, recall: &resume.State{}}
		d.seats[s.player] = s
	case s.session.outgrown(hello):
		link.close(superseded())
		return
	case !d.displace(s, link, hello):
		return
	}
	// The hash is stored in a character's standing, so another way to make it would route everyone anew after an upgrade.
	asked, _ := json.Marshal([]any{hello.Spectator, hello.Params}) // which sorts the keys
	s.login = (login{hello.Params, hello.Spectator, xxh3.Hash(asked)})
	if s.login.wish != s.wish {
		s.back = tick.WorldID{}
	}
	s.link, s.since, s.quit, s.goodbye, link.seat = link, d.shell.Now(), false, nil, s
	s.expected = expected{}
	s.account = who.Account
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
	s.quit = quit || !s.entered
	if s.quit { // one who never saw a world has nothing to come back to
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
	if s.phase <= routing || s.phase == reserved && s.journey.origin == (tick.WorldID{}) {
		d.withdraw(s)
		d.free(s)
	}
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
		s.phase = locked
		if d.stopping {
			d.park(s)
		}
		delete(d.seats, s.player)
	}
}
