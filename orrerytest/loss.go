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
		p.game.lastSession++
		p.path = &lossyPath{Rand: rand.New(rand.NewPCG(p.game.lastSession, 0)), share: share}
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
	ticks    int // How many are left until it arrives.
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

// lossyConnection is a connection as a session.DatagramSocket.
type lossyConnection struct{ *connection }

func (c lossyConnection) SendDatagram(bytes []byte) {
	c.datagrams = append(c.datagrams, c.path.carry(bytes, false)...)
}

// advanceDatagrams lets a tick pass for those on their way, and sends the client's next.
func (c *connection) advanceDatagrams() {
	for i := range c.datagrams {
		c.datagrams[i].ticks--
	}
	c.sendDatagram()
}

func (c *connection) sendDatagram() {
	if bytes := c.player.replica.Datagram(); bytes != nil {
		c.datagrams = append(c.datagrams, c.path.carry(bytes, true)...)
	}
}

// deliverDatagram delivers one that is due, and reports whether there was one.
func (c *connection) deliverDatagram() bool {
	at := slices.IndexFunc(c.datagrams, func(d datagram) bool { return d.ticks <= 0 })
	if at < 0 {
		return false
	}
	d := c.datagrams[at]
	c.datagrams = slices.Delete(c.datagrams, at, at+1)
	if d.toServer {
		c.handle(c.conn.ReceiveDatagram(d.bytes, c.game.now()))
	} else {
		c.player.received += len(d.bytes)
		c.react(c.player.replica.ReceiveDatagram(d.bytes))
	}
	return true
}
