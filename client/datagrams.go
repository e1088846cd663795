package client

import (
	"time"

	"github.com/orrery/orrery/internal/net/dial"
)

// writeWebTransport is the writer of a connection that has datagrams. The datagrams carry the acks,
// and repeat the acts in case the stream is held up by a lost packet.
func (c *Client) writeWebTransport(conn *connection, session *dial.WebTransportConn) {
	timer := time.NewTimer(heartbeat) // The hello is already queued, and wakes the loop first.
	defer timer.Stop()
	var batch [][]byte
	var lastSent time.Time
	for {
		select {
		case <-conn.wake:
		case <-timer.C:
		case <-conn.lifetime.Done():
			return
		}
		keyframe := conn.keyframe.Swap(false)
		batch = c.takeQueued(conn, batch[:0], false)
		datagram, wait := c.nextDatagram(conn)
		left := wait - time.Since(lastSent)
		if len(batch) == 0 && left > 0 && !keyframe {
			// The timer was set to repeat an act, which the server has since confirmed.
			timer.Reset(left)
			continue
		}
		lastSent = time.Now()
		timer.Reset(wait)
		if datagram != nil {
			_ = session.SendDatagram(datagram) // A failure is the same as a loss.
		}
		for _, message := range batch {
			if session.Write(message) != nil {
				return // The reader reports the reason, which may be a goodbye.
			}
		}
	}
}

func (c *Client) nextDatagram(conn *connection) (datagram []byte, wait time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != conn {
		return nil, heartbeat
	}
	return c.replica.Datagram()
}

// readDatagrams runs until the connection is closed.
func (c *Client) readDatagrams(conn *connection, session *dial.WebTransportConn) {
	for {
		datagram, err := session.ReceiveDatagram()
		if err != nil {
			return // The stream's reader reports the reason.
		}
		conn.markHeard()
		_ = c.receive(conn, datagram, true) // A bad datagram is treated as lost.
	}
}
