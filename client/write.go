package client

import (
	"context"
	"time"

	"github.com/orrery/orrery/internal/net/dial"
)

// output is what a connection's writer sends in one turn.
type output struct {
	messages [][]byte
	datagram []byte // It is nil if none is due.
	session  *dial.WebTransportConn
}

// write sends what is queued until the connection ends. When nothing else has been sent for a while,
// it sends an ack.
func (c *Client) write(conn *connection) {
	// The loop waits on a single channel. A select with a timer would double what an input costs a
	// bot.
	timer := time.AfterFunc(heartbeat, conn.wakeWriter)
	defer timer.Stop()
	context.AfterFunc(conn.lifetime, conn.wakeWriter)
	var out output
	for {
		<-conn.wake
		if conn.lifetime.Err() != nil {
			return
		}
		timer.Reset(c.takeOutput(conn, &out))
		if out.datagram != nil {
			_ = out.session.SendDatagram(out.datagram) // A failure is the same as a loss.
		}
		for _, message := range out.messages {
			if conn.socket.Write(message) != nil {
				return // The reader reports the reason, which may be a goodbye.
			}
		}
	}
}

// takeOutput replaces out with what is due, and returns how long the writer may then sleep. Where
// there are datagrams, they carry the acks, and copies of the acts in case the stream is held up.
func (c *Client) takeOutput(conn *connection, out *output) (sleep time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	out.datagram = nil
	out.session = conn.datagrams
	now := time.Now()
	keyframe := conn.keyframe.Swap(false)
	due := len(conn.queue) > 0 || keyframe || now.Sub(conn.lastTurn) >= c.ackInterval(conn)
	if due {
		conn.lastTurn = now
	}
	switch {
	case !due || c.conn != conn:
	case conn.datagrams != nil:
		out.datagram = c.replica.Datagram()
	case len(conn.queue) == 0:
		c.send(c.replica.Ack())
	}
	out.messages, conn.queue = conn.queue, out.messages[:0]
	return c.ackInterval(conn) - now.Sub(conn.lastTurn)
}

// ackInterval returns the longest time between two turns of the writer. The caller holds c.mu.
func (c *Client) ackInterval(conn *connection) time.Duration {
	if c.conn == conn && c.replica.RepeatsActs() {
		return repeatInterval
	}
	return heartbeat
}
