package transport

import (
	"encoding/binary"
	"time"
)

const (
	heartbeatPeriod  = 500 * time.Millisecond
	maxSilentPeriods = 6 // in a row with no packet from the client, before the connection ends
)

func (c *webTransportConn) Send(message []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sendLocked(message)
}

func (c *webTransportConn) sendLocked(message []byte) {
	switch {
	case c.closing.Load():
	case c.waiting.len() > c.server.options.MaxBacklog+c.extraBacklog:
		c.endLocked(ErrBacklog)
	default:
		var size [binary.MaxVarintLen64]byte
		c.waiting.push(binary.AppendUvarint(size[:0], uint64(len(message))))
		c.waiting.push(message)
		c.sentRecently = true
		signal(c.toWrite)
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
		if err != nil { // the client's last messages may still be unread
			c.close("", nil)
			return
		} else if finish {
			_ = c.stream.Close()
			return
		}
	}
}

// flush writes what is waiting, and reports whether that was the last.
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

// heartbeat runs until the session ends. UDP can be blocked at any moment and in either direction, with no word to anyone, so
// the client is never left a second without a packet. QUIC acknowledges those even for a page that is frozen.
func (c *webTransportConn) heartbeat() {
	ticker := time.NewTicker(heartbeatPeriod)
	defer ticker.Stop()
	var heard uint64
	for silent := 0; ; {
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
		} else if !c.sentRecently && c.waiting.len() == 0 {
			c.sendLocked(nil)
		}
		c.sentRecently = false
		c.mu.Unlock()
	}
}
