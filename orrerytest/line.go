package orrerytest

import (
	"slices"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/net/replica"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
)

// line is one connection of a player, and its seat.Socket. What the server sends waits in it until the game settles.
type line struct {
	game    *Game
	player  *Player // who has given up on it if their line is another
	link    *players.Link
	unread  [][]byte
	goodbye *wire.Goodbye
	shown   bool // it has carried a frame

	path      *lossyPath // nil without datagrams
	datagrams []datagram // on their way
}

func (l *line) Send(message []byte) { l.unread = append(l.unread, slices.Clone(message)) }

func (l *line) Allow(int) {}

func (l *line) Clogged() bool { return l.player.stalled }

func (l *line) Close(goodbye *wire.Goodbye) { l.goodbye = goodbye }

// connect gives a player a new line. The server has yet to notice the end of any that they had.
func (g *Game) connect(p *Player) *line {
	l := &line{game: g, player: p, path: p.path}
	var socket players.Socket = l
	if l.path != nil {
		socket = lossyLine{l}
	}
	l.link, g.lines = g.directory.NewLink(socket), append(g.lines, l)
	p.line, p.gone, p.stalled = l, nil, false
	hello := p.replica.Hello()
	p.replica.UseDatagrams(l.path != nil)
	p.send(hello)
	return l
}

func (l *line) send(message []byte) {
	if message != nil {
		l.obey(l.link.Receive(message, l.game.now()))
	}
}

// tend is the heartbeat and the server's watch over it, once a tick.
func (l *line) tend() {
	switch p := l.player; {
	case p.line != l || p.stalled:
	case l.path != nil:
		l.tendDatagrams()
	default:
		l.send(p.replica.Ack())
	}
	l.obey(l.link.Check(l.game.now()))
}

func (l *line) obey(news players.News) {
	g := l.game
	if news.Refused != nil && news.Refused.Command == 0 {
		g.t.Errorf("the server refused a message: %s", news.Refused.Reason)
	}
	switch {
	case news.Goodbye != nil:
		g.directory.Drop(l.link, news.Goodbye, false)
	case news.Leave:
		g.directory.Drop(l.link, wire.NewGoodbye(wire.Left, "the player has left"), true)
	case news.Hello != nil:
		g.directory.Login(l.link, players.Identity{Player: string(l.player.id), Account: string(l.player.account)}, news.Hello)
	}
}

// pump has the client read what has come, and reports whether anything had.
func (l *line) pump() (busy bool) {
	for p := l.player; p.line == l && !p.stalled && len(l.unread) > 0; busy = true {
		message := l.unread[0]
		l.unread = l.unread[1:]
		l.receive(message)
	}
	for p := l.player; p.line == l && !p.stalled && l.pumpDatagram(); {
		busy = true
	}
	if goodbye := l.goodbye; goodbye != nil {
		l.cut(&client.Error{Code: string(goodbye.Code), Reason: goodbye.Reason, Retry: goodbye.Retry}, !goodbye.Retry)
		return true
	}
	return busy
}

func (l *line) receive(message []byte) {
	p := l.player
	outcome, err := p.replica.Receive(message)
	isUpdate := wire.IsUpdate(message) || wire.IsPart(message)
	if err != nil && !isUpdate { // a new build's types do not fit this client
		l.cut(err, true)
		return
	}
	l.game.must(err)
	if isUpdate {
		p.received += len(message)
	}
	l.follow(outcome)
}

func (l *line) follow(outcome replica.Outcome) {
	l.shown = l.shown || outcome.Updated
	for _, notice := range outcome.Reliables {
		l.player.hear(notice)
	}
	for _, message := range l.player.replica.Due() {
		l.send(message)
	}
}

// cut ends the connection at both ends.
func (l *line) cut(why error, finished bool) {
	g := l.game
	g.directory.Drop(l.link, nil, false)
	g.lines = slices.DeleteFunc(g.lines, func(other *line) bool { return other == l })
	if l.player.line == l {
		l.player.end(why, finished)
	}
}
