package transport

import (
	"errors"
	"io"
	"time"

	"github.com/gobwas/ws"
)

func (c *conn) Close(status int, reason string) { c.close(closePayload(status, reason), nil) }

// close queues a close frame. After writing it, the driver closes its side and keeps reading until
// the peer is done. Closing a socket that has unread input would reset it, and the peer could lose
// our last messages.
func (c *conn) close(payload []byte, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closing.Swap(true) {
		return
	}
	c.cause = cause
	c.setDeadlineLocked(cause)
	if !c.outputDone {
		c.driver.writeFrame(ws.OpClose, payload)
		c.driver.wake()
	}
}

// endOutputLocked records that nothing more will be written. A failed write does not end the
// connection at once, because the peer's last messages and its close frame may still be unread.
func (c *conn) endOutputLocked(err error) {
	c.outputDone = true
	c.waiting.clear()
	if c.inputDone {
		c.endLocked(err)
	} else {
		c.setDeadlineLocked(err)
	}
}

// endInput records that nothing more will be read. err is nil for a close frame, io.EOF for the end
// of the stream, or the error of a failed read.
func (c *conn) endInput(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inputDone = true
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
		if c.closing.Load() {
			err = nil // The peer may have closed only its own side, and still be reading.
		}
	}
	if err != nil || c.outputDone {
		c.endLocked(err)
	}
}

// setDeadlineLocked ends the connection after closeTimeout, unless it has ended by then.
func (c *conn) setDeadlineLocked(cause error) {
	if c.deadline == nil && !c.ended {
		c.deadline = time.AfterFunc(closeTimeout, func() { c.end(cause) })
	}
}

// end aborts the connection. If it was already closing, the earlier cause is kept.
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

// finish is called once by the driver, without the lock, when the connection has ended and its
// socket is released.
func (c *conn) finish() {
	defer c.server.remove(c)
	if c.receiver != nil {
		c.receiver.Closed(c.cause)
	}
}
