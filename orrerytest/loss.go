package orrerytest

import (
	"math/rand/v2"
	"slices"
)

// SetLoss has the player connect again, with frames and inputs as datagrams. That share of them is lost or cut short,
// and as many again are doubled or held up for a few ticks, the same ones in each run. 0 is a connection without datagrams.
func (p *Player) SetLoss(share float64) {
	p.game.t.Helper()
	p.path = nil
	if share > 0 {
		p.game.sessions++
		p.path = &lossyPath{Rand: rand.New(rand.NewPCG(p.game.sessions, 0)), share: share}
	}
	p.game.must(p.Reconnect())
}

// lossyPath carries one player's datagrams, both ways.
type lossyPath struct {
	*rand.Rand
	share float64
}

type datagram struct {
	bytes    []byte
	toServer bool
	ticks    int // until it arrives
}

// carry returns what becomes of a datagram.
func (p *lossyPath) carry(bytes []byte, toServer bool) []datagram {
	whole, late := datagram{slices.Clone(bytes), toServer, 0}, datagram{slices.Clone(bytes), toServer, 1 + p.IntN(4)}
	switch int(p.Float64() / p.share * 2) {
	case 0:
		return nil
	case 1:
		return []datagram{{whole.bytes[:p.IntN(len(bytes))], toServer, 0}}
	case 2:
		return []datagram{whole, late}
	case 3:
		return []datagram{late}
	}
	return []datagram{whole}
}

// lossyLine is a line as a seat.DatagramSocket.
type lossyLine struct{ *line }

func (l lossyLine) SendDatagram(bytes []byte) {
	l.datagrams = append(l.datagrams, l.path.carry(bytes, false)...)
}

// tendDatagrams lets a tick pass for those on their way, and sends the client's next.
func (l *line) tendDatagrams() {
	for i := range l.datagrams {
		l.datagrams[i].ticks--
	}
	l.sendDatagram()
}

func (l *line) sendDatagram() {
	if bytes, _ := l.player.replica.Datagram(); bytes != nil {
		l.datagrams = append(l.datagrams, l.path.carry(bytes, true)...)
	}
}

// pumpDatagram delivers one that is due, and reports whether there was one.
func (l *line) pumpDatagram() bool {
	at := slices.IndexFunc(l.datagrams, func(d datagram) bool { return d.ticks <= 0 })
	if at < 0 {
		return false
	}
	d := l.datagrams[at]
	l.datagrams = slices.Delete(l.datagrams, at, at+1)
	if d.toServer {
		l.obey(l.link.ReceiveDatagram(d.bytes, l.game.now()))
	} else {
		l.player.received += len(d.bytes)
		l.follow(l.player.replica.ReceiveDatagram(d.bytes))
	}
	return true
}
