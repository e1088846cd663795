package client

import (
	"context"
	"time"

	"github.com/orrery/orrery/internal/net/dial"
	"github.com/orrery/orrery/internal/net/wire"
)

// pathLinger is how long a withdrawn path is still read, since frames may be on their way. The server
// closes it too, but that is not heard where UDP is blocked.
const pathLinger = time.Second

// answerOffer opens the datagram path that the server offers beside a WebSocket, or stops using one
// that it has withdrawn. The caller holds c.mu.
func (c *Client) answerOffer(conn *connection, offer *wire.Offer) {
	if _, direct := conn.socket.(*dial.WebTransportConn); direct || c.options.Transport != "" {
		return
	}
	c.useDatagrams(conn, nil)
	conn.offer = offer
	if offer.Ticket == "" {
		time.AfterFunc(pathLinger, conn.closePath)
		return
	}
	conn.closePath()
	ctx, cancel := context.WithCancel(conn.lifetime)
	conn.closePath = cancel
	conn.readers.Go(func() {
		defer cancel()
		session, err := conn.dialer.Path(ctx, offer)
		if err != nil {
			return // The server withdraws an offer that is not taken up.
		}
		context.AfterFunc(ctx, session.Close)
		c.readDatagrams(conn, session, offer)
	})
}

// useDatagrams has acks and copies of acts go by a session's datagrams, or by none if it is nil. The
// caller holds c.mu.
func (c *Client) useDatagrams(conn *connection, session *dial.WebTransportConn) {
	conn.datagrams = session
	c.replica.UseDatagrams(session != nil)
	c.transport = WebSocket
	if session != nil {
		c.transport = WebTransport
	}
}

// readDatagrams runs until a session is closed. offer is nil if the session is the connection's
// socket. A path is used from its first datagram on, which shows that the server uses it too.
func (c *Client) readDatagrams(conn *connection, session *dial.WebTransportConn, offer *wire.Offer) {
	for first := true; ; first = false {
		datagram, err := session.ReceiveDatagram()
		if err != nil {
			return // What has happened is told on the stream.
		}
		if first && offer != nil {
			c.mu.Lock()
			if conn.offer == offer {
				c.useDatagrams(conn, session)
			}
			c.mu.Unlock()
		}
		conn.markHeard()
		_ = c.receive(conn, datagram, true) // A bad datagram is treated as lost.
	}
}
