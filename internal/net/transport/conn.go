package transport

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/gobwas/ws"
)

// driver moves a conn's bytes. No method blocks, and all but start are called with the conn's lock held and never after cut.
type driver interface {
	// start begins to read into conn.take and to write from conn.waiting. The pump's last act is conn.finish.
	start()
	// tryWrite writes as much of a frame as can be written at once, and returns how many bytes that was.
	tryWrite(op ws.OpCode, payload []byte) int
	// wake says that conn.hasOutput has become true.
	wake()
	// abort makes the pump release the socket and finish.
	abort()
}

// conn is the part of a connection that does not depend on its pump. It ends when both directions are done, or is cut
// short: by a backlog, by the network or after closeTimeout.
type conn struct {
	mu         sync.Mutex // never held while the receiver runs or a write blocks
	driver     driver
	waiting    queue
	maxBacklog int
	closing    atomic.Bool // the cause is settled and no more messages pass; written under mu
	outputDone bool        // the close frame has been written, or a write has failed
	inputDone  bool        // the peer has sent its close frame, or its EOF
	ended      bool        // the pump has been cut
	cause      error
	deadline   *time.Timer

	// Whichever goroutine reads owns these.
	parser   parser
	budget   budget
	receiver Receiver

	server *Server
}

func newConn(s *Server) *conn {
	return &conn{
		maxBacklog: s.options.MaxBacklog,
		parser:     parser{maxMessage: s.options.MaxMessage},
		budget:     newBudget(s.options.MaxMessage),
		server:     s,
	}
}

func (c *conn) Send(message []byte) {
	c.send(ws.OpBinary, message)
	c.server.poller.batcher.flushIfFull()
}

func (c *conn) Allow(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.maxBacklog = max(c.maxBacklog, c.server.options.MaxBacklog+bytes)
}

func (c *conn) Backlog() int { return c.waiting.len() }

func (c *conn) send(op ws.OpCode, payload []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closing.Load() || c.outputDone:
	case c.waiting.len() > c.maxBacklog:
		c.endLocked(ErrBacklog)
	default:
		c.writeLocked(op, payload)
	}
}

// writeLocked gives a frame to the pump, and queues the part that it does not take.
func (c *conn) writeLocked(op ws.OpCode, payload []byte) {
	var space [ws.MaxHeaderSize]byte
	header := appendHeader(space[:0], op, len(payload))
	n := 0
	if c.waiting.len() == 0 {
		n = c.driver.tryWrite(op, payload)
		if n == len(header)+len(payload) {
			return
		}
	}
	c.waiting.push(header[min(n, len(header)):])
	c.waiting.push(payload[max(n-len(header), 0):])
	c.driver.wake()
}

// hasOutput reports whether the pump has bytes to write or, after the last of them, its side to close. It needs the lock.
func (c *conn) hasOutput() bool {
	return !c.outputDone && (c.waiting.len() > 0 || c.closing.Load())
}

// handleInput handles bytes from the client, and may overwrite them. It returns how long to wait before reading more.
func (c *conn) handleInput(data []byte, now time.Time) (pause time.Duration) {
	if c.parser.done {
		return 0
	}
	if v := c.parser.feed(data, c.handle); v != nil {
		c.parser.done = true
		c.close(closePayload(int(v.status), v.reason), v)
		return 0
	}
	return c.budget.spendBytes(now, len(data))
}

func (c *conn) handle(op ws.OpCode, payload []byte) *violation {
	switch op {
	case ws.OpText, ws.OpBinary:
		if !c.closing.Load() {
			c.receiver.Receive(payload)
		}
	case ws.OpClose:
		c.close(payload[:min(len(payload), 2)], nil) // echoes the status, if there is one
		c.endInput(nil)
	default:
		if v := c.budget.spendIdleFrame(time.Now()); v != nil {
			return v
		}
		if op == ws.OpPing {
			c.send(ws.OpPong, payload)
		}
	}
	return nil
}
