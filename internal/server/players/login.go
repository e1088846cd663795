package players

import (
	"cmp"
	"encoding/json"

	"github.com/zeebo/xxh3"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/worlds"
)

// Superseded is the reason given to a connection whose client has made another, which is nobody's fault.
const Superseded = "the client has made a newer connection"

func superseded() *wire.Goodbye { return wire.NewGoodbye(wire.Timeout, Superseded) }

// Identity is who a client has been found to be.
type Identity struct {
	Player, Token string
	Account       string   // The account that is linked to Player, if there is one.
	New           bool     // The player has just been made, so there is nothing to load.
	Nodes         []string // The addresses of a cluster's nodes, for the welcome.
}

// login is what a client asked for. A client that asks for the same as before stays where it was.
type login struct {
	params    map[string]string
	spectator bool
	hash      uint64
}

func loginOf(hello *wire.Hello) login {
	// The hash is stored with characters, so another way to make it would route everyone anew after an
	// upgrade. Marshal sorts the keys.
	asked, _ := json.Marshal([]any{hello.Spectator, hello.Params})
	return login{params: hello.Params, spectator: hello.Spectator, hash: xxh3.Hash(asked)}
}

// pendingWelcome is a welcome that has not been sent. Whether it says that the session is resumed may
// depend on what is stored with the character.
type pendingWelcome struct {
	hello   *wire.Hello
	message wire.Welcome
}

// NewConn follows the opening of a socket. It needs no lock.
func (d *Directory) NewConn(socket session.Socket) *session.Conn {
	conn := session.NewConn(socket, d.game.Name, &d.game.Manifest, d.driver.Now())
	conn.SendsWaiting = d.peers.HasPeers()
	return conn
}

// Login gives a client its player's seat, or a new one. A seat that is in the middle of a transfer
// carries on, and the client is shown the next world that it enters.
func (d *Directory) Login(conn *session.Conn, who Identity, hello *wire.Hello) {
	farewell := d.takeFarewell(who.Player, hello)
	if conn.Closed() {
		return
	}
	if refusal := cmp.Or(farewell, d.checkLogin(conn, who.Player, hello)); refusal != nil {
		conn.Close(refusal)
		return
	}
	s := d.seats[who.Player]
	if s == nil {
		s = d.newSeat(who.Player)
	}
	d.attach(s, conn, who, hello)

	// A character that has yet to be read may hold a session that a shutdown suspended. The welcome then
	// waits for it, since it must say whether the session is resumed.
	willReadCharacter := (s.state == unplaced || s.state == loading) && !who.New && !hello.Spectator
	mayRestoreSession := willReadCharacter && s.session.State().ID == 0
	if !mayRestoreSession {
		s.sendWelcome()
	}
	switch {
	case who.New:
		d.route(s)
	case s.hasNoPlace():
		d.load(s)
	case s.state == present && !d.evictIfDue(s):
		d.showWorld(s)
	}
}

// checkLogin returns why a connection may not have its player's seat, or nil. Of two connections, the
// one whose hello came last wins, but a client that is only reconnecting yields to another client.
func (d *Directory) checkLogin(conn *session.Conn, player string, hello *wire.Hello) *wire.Goodbye {
	s := d.seats[player]
	switch {
	case d.stopping():
		return worlds.ShuttingDown()
	case s == nil:
		return nil
	case s.session.IsStale(hello):
		return superseded()
	case s.conn == nil || s.conn.Closed():
		return nil
	}
	anotherClientReconnects := s.clientID() != hello.Session && hello.Epoch > 0
	if conn.OlderThan(s.conn) || anotherClientReconnects {
		return s.replacedGoodbye(hello)
	}
	return nil
}

// replacedGoodbye is for whichever loses, of a seat's connection and the one with this hello.
func (s *seat) replacedGoodbye(hello *wire.Hello) *wire.Goodbye {
	if s.clientID() == hello.Session {
		return superseded()
	}
	return wire.NewGoodbye(wire.Replaced, "this player has logged in somewhere else")
}

// clientID returns the session id of the client that is connected.
func (s *seat) clientID() uint64 {
	if s.welcome != nil {
		return s.welcome.hello.Session
	}
	return s.session.State().ID
}

// attach gives a seat a connection, in place of any that it has.
func (d *Directory) attach(s *seat, conn *session.Conn, who Identity, hello *wire.Hello) {
	if s.conn != nil {
		d.detach(s, s.replacedGoodbye(hello))
		s.session.ReleaseInputs()
	}
	d.byConn[conn] = s
	s.conn = conn
	s.account = who.Account
	s.since = d.now()
	s.quit = false
	s.goodbye = nil
	s.expected = expectedClient{}
	s.login = loginOf(hello)
	if s.login.hash != s.loginHash {
		s.returnTo = tick.WorldID{}
	}
	s.welcome = &pendingWelcome{hello, wire.Welcome{
		Protocol: wire.Version,
		Game:     d.game.Name,
		Player:   who.Player,
		Token:    who.Token,
		Schema:   &d.game.Manifest,
		Nodes:    who.Nodes,
	}}
}

// sendWelcome gives a seat's connection to its session, unless the session has it already.
func (s *seat) sendWelcome() {
	if pending := s.welcome; pending != nil {
		s.welcome = nil
		s.session.Attach(s.conn, pending.hello, pending.message)
	}
}

// Drop ends a connection. The goodbye is nil if the socket has ended by itself. The player keeps
// their seat for the grace period, unless the goodbye's code is wire.Left, which means that they quit.
func (d *Directory) Drop(conn *session.Conn, goodbye *wire.Goodbye) {
	s := d.byConn[conn]
	if s == nil {
		conn.Close(goodbye)
		return
	}
	d.detach(s, goodbye)
	// A player who never saw a world has nothing to come back to.
	s.quit = !s.entered || goodbye != nil && goodbye.Code == wire.Left
	if s.quit {
		d.abandonLogin(s)
	}
	if s.state == present && !d.evictIfDue(s) {
		s.session.ReleaseInputs()
		d.reportConnection(s)
	}
}

// detach closes a seat's connection.
func (d *Directory) detach(s *seat, goodbye *wire.Goodbye) {
	if s.welcome != nil {
		s.conn.Close(goodbye)
	} else {
		s.session.Detach(goodbye)
	}
	delete(d.byConn, s.conn)
	s.conn = nil
	s.welcome = nil
	s.since = d.now()
}

// dismissClient says goodbye to a seat's client, whether it is connected or on its way here.
func (d *Directory) dismissClient(s *seat, goodbye *wire.Goodbye) {
	if s.conn != nil {
		d.detach(s, goodbye)
	}
	d.keepFarewell(s, goodbye)
}

// abandonLogin releases a seat that has not yet got as far as a world. A seat that is travelling
// goes on to arrive, and leaves from there.
func (d *Directory) abandonLogin(s *seat) {
	isReserved := s.state == reserved
	mayBeHeld := s.state == loading || isReserved && s.transfer.reason == forResume
	if mayBeHeld && len(s.lockers) > 0 {
		return // A world may still have the character, and must let it go before a locker gets it.
	}
	if isReserved && s.transfer.carried != nil {
		return // The player is in an Unsaved world that has moved here, which must see them leave.
	}
	if s.hasNoPlace() || isReserved && s.transfer.origin.IsZero() {
		d.withdraw(s)
		d.release(s)
	}
}
