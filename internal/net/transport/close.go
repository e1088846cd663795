package transport

import (
	"errors"
	"io"
	"time"

	"github.com/gobwas/ws"
)

func (c *conn) Close(status int, reason string) { c.close(closePayload(status, reason), nil) }

// close sends a close frame after what is waiting. The pump then closes its side and reads on until the peer is done:
// a socket closed with input unread is reset, and the peer may lose our last messages.
func (c *conn) close(payload []byte, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closing.Swap(true) {
		return
	}
	c.cause = cause
	c.setDeadlineLocked(cause)
	if !c.outputDone {
		c.writeLocked(ws.OpClose, payload)
		c.driver.wake()
	}
}

// endOutputLocked records that nothing more will be written. A failed write does not end the connection at once,
// because the peer's last messages and its close frame may still be unread.
func (c *conn) endOutputLocked(err error) {
	c.outputDone = true
	c.waiting.clear()
	if c.inputDone {
		c.endLocked(err)
	} else {
		c.setDeadlineLocked(err)
	}
}

// endInput records the peer's close frame (nil), its EOF or a failed read.
func (c *conn) endInput(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inputDone = true
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
		if c.closing.Load() {
			err = nil // the peer may have closed only its own side, and still be reading
		}
	}
	if err != nil || c.outputDone {
		c.endLocked(err)
	}
}

func (c *conn) setDeadlineLocked(cause error) {
	if c.deadline == nil && !c.ended {
		c.deadline = time.AfterFunc(closeTimeout, func() { c.end(cause) })
	}
}

// end cuts the connection now. If it was already closing, the earlier cause stands.
func (c *conn) end(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLocked(cause)
}

func (c *conn) endLocked(cause error) {
	if c.ended {
		return
	}
	if !c.closing.Swap(true) {
		c.cause = cause
	}
	c.ended, c.outputDone = true, true
	c.waiting.clear()
	if c.deadline != nil {
		c.deadline.Stop()
	}
	c.driver.abort()
}

// finish is called once by the pump, without the lock, when the connection has ended and its socket is released.
func (c *conn) finish() {
	defer c.server.remove(c)
	if c.receiver != nil {
		c.receiver.Closed(c.cause)
	}
}
