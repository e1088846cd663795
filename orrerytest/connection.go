package orrerytest

import (
	"slices"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/net/replica"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
)

// connection is one connection of a player, and its session.Socket. What the server sends waits in it until
// the game settles.
type connection struct {
	game     *Game
	player   *Player // They have given up on this connection if theirs is another.
	conn     *session.Conn
	unread   [][]byte
	goodbye  *wire.Goodbye
	hadFrame bool

	path      *lossyPath // It is nil without datagrams.
	datagrams []datagram // Those that are on their way.
}

func (c *connection) Send(message []byte) { c.unread = append(c.unread, slices.Clone(message)) }

func (c *connection) Allow(int) {}

func (c *connection) Clogged() bool { return c.player.stalled }

func (c *connection) Close(goodbye *wire.Goodbye) { c.goodbye = goodbye }

// connect gives a player a new connection. The server has yet to notice the end of any that they had.
func (g *Game) connect(p *Player) *connection {
	c := &connection{game: g, player: p, path: p.path}
	var socket session.Socket = c
	if c.path != nil {
		socket = lossyConnection{c}
	}
	c.conn = g.server.Directory.NewConn(socket)
	g.connections = append(g.connections, c)
	p.connection = c
	p.gone = nil
	p.stalled = false
	hello := p.replica.Hello()
	p.replica.UseDatagrams(c.path != nil)
	p.send(hello)
	return c
}

// live reports whether the player still uses this connection, and their network works.
func (c *connection) live() bool { return c.player.connection == c && !c.player.stalled }

func (c *connection) send(message []byte) {
	if message != nil {
		c.handle(c.conn.Receive(message, c.game.now()))
	}
}

// heartbeat sends the client's ack, and has the server check the connection. It runs once a tick.
func (c *connection) heartbeat() {
	switch {
	case !c.live():
	case c.path != nil:
		c.advanceDatagrams()
	default:
		c.send(c.player.replica.Ack())
	}
	c.handle(c.conn.Check(c.game.now()))
}

func (c *connection) handle(event session.Event) {
	directory := c.game.server.Directory
	if event.Refused != nil && event.Refused.Command == 0 {
		c.game.t.Errorf("the server refused a message: %s", event.Refused.Reason)
	}
	switch {
	case event.Goodbye != nil:
		directory.Drop(c.conn, event.Goodbye)
	case event.Hello != nil:
		who := players.Identity{Player: string(c.player.id), Account: string(c.player.account)}
		directory.Login(c.conn, who, event.Hello)
	}
}

// read has the client take what has come, and reports whether anything had.
func (c *connection) read() (busy bool) {
	for c.live() && len(c.unread) > 0 {
		message := c.unread[0]
		c.unread = c.unread[1:]
		c.receive(message)
		busy = true
	}
	for c.live() && c.deliverDatagram() {
		busy = true
	}
	if goodbye := c.goodbye; goodbye != nil {
		c.cut(&client.Error{Code: string(goodbye.Code), Reason: goodbye.Reason, Retry: goodbye.Retry}, !goodbye.Retry)
		return true
	}
	return busy
}

func (c *connection) receive(message []byte) {
	p := c.player
	outcome, err := p.replica.Receive(message)
	isUpdate := wire.IsUpdate(message) || wire.IsPart(message)
	if err != nil && !isUpdate { // A new build's types do not fit this client.
		c.cut(err, true)
		return
	}
	c.game.must(err)
	if isUpdate {
		p.received += len(message)
	}
	c.react(outcome)
}

// react does what a client does after each message.
func (c *connection) react(outcome replica.Outcome) {
	c.hadFrame = c.hadFrame || outcome.Updated
	for _, reliable := range outcome.Reliables {
		c.player.take(reliable)
	}
	for _, message := range c.player.replica.Due() {
		c.send(message)
	}
}

// cut ends the connection at both ends. finished says that a real client would not connect again.
func (c *connection) cut(why error, finished bool) {
	g := c.game
	g.server.Directory.Drop(c.conn, nil)
	g.connections = slices.DeleteFunc(g.connections, func(other *connection) bool { return other == c })
	if c.player.connection == c {
		c.player.end(why, finished)
	}
}
