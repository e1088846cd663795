package client

import (
	"time"

	"github.com/orrery/orrery/internal/net/dial"
)

// writeSession is write for a line that has datagrams, which acknowledge, and repeat what the stream may have lost.
func (c *Client) writeSession(l *line, session *dial.Session) {
	timer := time.NewTimer(heartbeat) // the hello comes first, and wakes it
	defer timer.Stop()
	var batch [][]byte
	var lastSent time.Time
	for {
		select {
		case <-l.wake:
		case <-timer.C:
		case <-l.life.Done():
			return
		}
		landmark := l.landmark.Swap(false)
		batch = c.collect(l, batch[:0], false)
		datagram, wait := c.nextDatagram(l)
		if left := wait - time.Since(lastSent); len(batch) == 0 && left > 0 && !landmark { // what was to be repeated has arrived meanwhile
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

func (c *Client) nextDatagram(l *line) (datagram []byte, wait time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.line != l {
		return nil, heartbeat
	}
	return c.replica.Datagram()
}

// readDatagrams runs until the session is closed.
func (c *Client) readDatagrams(l *line, session *dial.Session) {
	for {
		datagram, err := session.ReceiveDatagram()
		if err != nil {
			return // the stream's reader finds out why
		}
		l.hear()
		_ = c.receive(l, datagram, true) // a bad datagram is no error
	}
}
