package client

import (
	"time"

	"github.com/orrery/orrery/internal/net/dial"
)

// writeWebTransport is write for a line that has datagrams, which acknowledge, and repeat what the stream may have lost.
func (c *Client) writeWebTransport(conn *connection, session *dial.WebTransportConn) {
	timer := time.NewTimer(heartbeat) // the hello comes first, and wakes it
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
		if left := wait - time.Since(lastSent); len(batch) == 0 && left > 0 && !keyframe { // what was to be repeated has arrived meanwhile
			timer.Reset(left)
			continue
		}
		lastSent = time.Now()
		timer.Reset(wait)
		if datagram != nil {
			_ = session.SendDatagram(datagram) // one that fails is one that is lost
		}
		for _, message := range batch {
			if session.Write(message) != nil {
				return // the reader finds out why, which may be a goodbye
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

// readDatagrams runs until the session is closed.
func (c *Client) readDatagrams(conn *connection, session *dial.WebTransportConn) {
	for {
		datagram, err := session.ReceiveDatagram()
		if err != nil {
			return // the stream's reader finds out why
		}
		conn.markHeard()
		_ = c.receive(conn, datagram, true) // a bad datagram is no error
	}
}
