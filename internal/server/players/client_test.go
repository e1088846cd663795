package players_test

import (
	"slices"

	"github.com/orrery/orrery/internal/net/replica"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
)

// client is a replica with a connection, or none.
type client struct {
	rig       *rig
	player    string
	spectator bool
	replica   *replica.Replica
	line      *line
	goodbye   *wire.Goodbye // the last that it was told
	finished  bool          // it will not connect again
	enters    []wire.Enter
	pending   map[uint64]any
	answers   []wire.Code
	starts    int  // welcomes that were not resumed
	beat      Beat // the last, or zero if some may have been missed since
}

// line is a connection, with what is on its way in each direction.
type line struct {
	client   *client // which has given up on it if its line is another
	conn     *session.Conn
	up, down [][]byte
	goodbye  *wire.Goodbye
	closed   bool // by the client, which the server will notice
}

func (l *line) Send(message []byte)         { l.down = append(l.down, slices.Clone(message)) }
func (l *line) Allow(int)                   {}
func (l *line) Clogged() bool               { return false }
func (l *line) Close(goodbye *wire.Goodbye) { l.goodbye = goodbye }

// dial starts a client, which asks for a kind of world.
func (r *rig) dial(player, kind string, spectator bool) *client {
	hello := wire.Hello{Session: uint64(len(r.clients) + 1), Params: map[string]string{"kind": kind}, Spectator: spectator}
	c := &client{rig: r, player: player, spectator: spectator, replica: replica.New(&r.rules.Manifest, hello), pending: map[uint64]any{}}
	r.clients = append(r.clients, c)
	c.connect()
	return c
}

func (r *rig) join(player, kind string) *client {
	c := r.dial(player, kind, false)
	r.settle()
	return c
}

// connect leaves any connection that the client has dead, with no close.
func (c *client) connect() {
	c.line, c.goodbye = &line{client: c}, nil
	c.line.conn, c.rig.lines = c.rig.directory.NewConn(c.line), append(c.rig.lines, c.line)
	c.send(c.replica.Hello())
}

func (c *client) send(message []byte) {
	if c.line != nil && message != nil {
		c.line.up = append(c.line.up, message)
	}
}

func (c *client) command(value any) {
	number, err := c.replica.Command(value)
	must(c.rig.t, err)
	c.pending[number] = value
	c.sendDue()
}

func (c *client) sendDue() {
	for _, message := range c.replica.Due() {
		c.send(message)
	}
}

func (c *client) leave() {
	c.finished = true
	if c.line != nil {
		c.send(c.replica.Leave())
	}
}

// world returns the kind of world that the client was last told of.
func (c *client) world() string {
	if len(c.enters) == 0 {
		return ""
	}
	return c.enters[len(c.enters)-1].Kind
}

func (c *client) told() wire.Code {
	if c.goodbye == nil {
		return ""
	}
	return c.goodbye.Code
}

// drop closes the connection, and loses what was on its way to the client.
func (l *line) drop() {
	l.closed = true
	if l.client.line == l {
		l.client.line = nil
		l.client.replica.Disconnect()
	}
}

func (l *line) carry() {
	c, r := l.client, l.client.rig
	for len(l.up) > 0 && r.due("up") {
		l.obey(l.conn.Receive(l.up[0], r.now))
		l.up = l.up[1:]
	}
	l.obey(l.conn.Check(r.now))
	if r.due("down") {
		for ; c.line == l && len(l.down) > 0 && (!r.slow || r.rand.IntN(10) > 0); l.down = l.down[1:] {
			c.receive(l.down[0])
		}
		if c.line == l && l.goodbye != nil && len(l.down) == 0 {
			c.goodbye, c.finished = l.goodbye, c.finished || !l.goodbye.Retry
			l.drop()
		}
	}
	if c.line == l && len(l.up) == 0 {
		c.send(c.replica.Ack())
	}
	if l.goodbye != nil || l.closed && r.due("close") {
		r.directory.Drop(l.conn, nil)
		if c.line != l {
			r.lines = slices.DeleteFunc(r.lines, func(other *line) bool { return other == l })
		}
	}
}

func (l *line) obey(news session.Event) {
	r := l.client.rig
	switch {
	case news.Refused != nil:
		r.t.Fatalf("a message of %s was refused: %s", l.client.player, news.Refused.Reason)
	case news.Goodbye != nil:
		r.directory.Drop(l.conn, news.Goodbye)
	case news.Hello != nil:
		r.later("login", func() { r.directory.Login(l.conn, players.Identity{Player: l.client.player}, news.Hello) })
	}
}

func (c *client) receive(message []byte) {
	t := c.rig.t
	outcome, err := c.replica.Receive(message)
	must(t, err)
	if outcome.Welcome != nil && !outcome.Welcome.Resumed {
		c.beat, c.starts = Beat{}, c.starts+1
	}
	if outcome.Entered {
		control, err := wire.Unmarshal(message)
		must(t, err)
		c.enters = append(c.enters, *control.(*wire.Enter))
	}
	for _, notice := range outcome.Reliables {
		if beat, ok := notice.Value.(Beat); ok {
			if beat.Stay < c.beat.Stay || beat.Stay == c.beat.Stay && beat.Tick != c.beat.Tick+1 {
				t.Fatalf("%s heard %v after %v", c.player, beat, c.beat)
			}
			c.beat = beat
			continue
		}
		command, waits := c.pending[notice.Command]
		if !waits {
			t.Fatalf("command %d of %s was answered twice", notice.Command, c.player)
		}
		delete(c.pending, notice.Command)
		c.answers = append(c.answers, notice.Code)
		c.rig.story.answered(command, notice.Code)
	}
	c.sendDue()
}
