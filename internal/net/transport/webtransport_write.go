package transport

import (
	"encoding/binary"
	"time"
)

const (
	heartbeatPeriod = 500 * time.Millisecond
	// maxSilentPeriods is how many heartbeat periods in a row may pass with no packet from the
	// client before the connection ends.
	maxSilentPeriods = 6
)

func (c *webTransportConn) Send(message []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sendLocked(message)
}

func (c *webTransportConn) sendLocked(message []byte) {
	switch {
	case c.closing.Load(): // The message is dropped.
	case c.waiting.len() > c.server.options.MaxBacklog+c.extraBacklog:
		c.endLocked(ErrBacklog)
	default:
		var size [binary.MaxVarintLen64]byte
		c.waiting.push(binary.AppendUvarint(size[:0], uint64(len(message))))
		c.waiting.push(message)
		c.sentRecently.Store(true)
		signal(c.toWrite)
	}
}

func (c *webTransportConn) SendDatagram(message []byte) {
	if !c.closing.Load() {
		c.sentRecently.Store(true)
		c.datagrams.send(message)
	}
}

func (c *webTransportConn) Allow(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.extraBacklog = max(c.extraBacklog, bytes)
}

func (c *webTransportConn) Backlog() int { return c.waiting.len() }

func (c *webTransportConn) writeStream() {
	for {
		select {
		case <-c.toWrite:
		case <-c.ended:
			return
		}
		finish, err := c.flush()
		if err != nil { // Close gently, because the client's last messages may still be unread.
			c.close("", nil)
			return
		}
		if finish {
			_ = c.stream.Close()
			return
		}
	}
}

// flush writes the queue to the stream. finish says that the connection is closing, so nothing more
// will be queued.
func (c *webTransportConn) flush() (finish bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.waiting.len() > 0 && err == nil {
		chunk := c.waiting.bytes()
		chunk = chunk[:min(len(chunk), portableWrite)]
		c.mu.Unlock()
		_, err = c.stream.Write(chunk)
		c.mu.Lock()
		if !c.hasEnded() {
			c.waiting.pop(len(chunk))
		}
	}
	return c.closing.Load(), err
}

// heartbeat runs until the connection ends. UDP can be blocked at any moment, in either direction,
// without an error. So the client is sent a packet at least once a second, and the connection ends
// if none comes back. The browser's QUIC stack acknowledges packets even while the page is frozen.
func (c *webTransportConn) heartbeat() {
	ticker := time.NewTicker(heartbeatPeriod)
	defer ticker.Stop()
	var heard uint64 // The count of packets received, at the last check.
	silent := 0
	for {
		select {
		case <-ticker.C:
		case <-c.ended:
			return
		}
		silent++
		if packets := c.quic.ConnectionStats().PacketsReceived; packets != heard {
			heard, silent = packets, 0
		}
		c.mu.Lock()
		if silent >= maxSilentPeriods {
			c.endLocked(ErrSilent)
		} else if !c.sentRecently.Load() && c.waiting.len() == 0 {
			c.sendLocked(nil)
		}
		c.sentRecently.Store(false)
		c.mu.Unlock()
	}
}
