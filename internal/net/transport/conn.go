package transport

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/gobwas/ws"
)

// driver moves bytes between a conn and its socket. No method blocks. All but start are called with
// the conn's lock held, and never after abort.
type driver interface {
	// start begins to pass input to conn.handleInput and to write from conn.waiting. The driver
	// calls conn.finish when it is done.
	start()
	// writeFrame sends what it can of a frame at once, and adds the rest to conn.waiting.
	writeFrame(op ws.OpCode, payload []byte)
	// wake tells the driver that conn.hasOutput has become true.
	wake()
	// abort makes the driver release the socket and finish.
	abort()
}

// conn is the part of a WebSocket connection that does not depend on its driver. It ends when both
// directions are done. It is aborted sooner by too large a backlog, by a network error, or by
// closeTimeout.
type conn struct {
	mu         sync.Mutex // Never held while the receiver runs or a write blocks.
	driver     driver
	waiting    queue
	batcher    *batcher // If it is not nil, its current batch will write the queue.
	maxBacklog int
	closing    atomic.Bool // No more messages pass, and cause is final. Written under mu.
	outputDone bool        // The close frame has been written, or a write has failed.
	inputDone  bool        // The peer has sent its close frame, or ended the stream.
	ended      bool        // The driver has been aborted.
	cause      error       // The argument for Receiver.Closed.
	deadline   *time.Timer // Enforces closeTimeout.

	// Only the goroutine that reads the socket uses these.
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
	joined := c.send(ws.OpBinary, message)
	joined.flushIfFull()
}

func (c *conn) Allow(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.maxBacklog = max(c.maxBacklog, c.server.options.MaxBacklog+bytes)
}

func (c *conn) Backlog() int { return c.waiting.len() }

// send returns the batcher that has the connection afterwards, or nil.
func (c *conn) send(op ws.OpCode, payload []byte) *batcher {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closing.Load() || c.outputDone: // The message is dropped.
	case c.waiting.len() > c.maxBacklog:
		c.endLocked(ErrBacklog)
	default:
		c.driver.writeFrame(op, payload)
	}
	return c.batcher
}

// hasOutput reports whether the driver has bytes to write, or has to close its side of the socket.
// The caller holds the lock.
func (c *conn) hasOutput() bool {
	return !c.outputDone && (c.waiting.len() > 0 || c.closing.Load())
}

// handleInput parses bytes from the client, and may overwrite them.
func (c *conn) handleInput(data []byte) {
	if c.parser.done {
		return
	}
	if v := c.parser.feed(data, c.handle); v != nil {
		c.parser.done = true
		c.close(closePayload(int(v.status), v.reason), v)
	}
}

// pauseAfter counts bytes that have been read and handled, and returns how long to wait before
// reading more.
func (c *conn) pauseAfter(bytes int, now time.Time) time.Duration {
	if c.parser.done {
		return 0
	}
	return c.budget.spendBytes(now, bytes)
}

// handle is the parser's emitter.
func (c *conn) handle(op ws.OpCode, payload []byte) *violation {
	switch op {
	case ws.OpText, ws.OpBinary:
		if !c.closing.Load() {
			c.receiver.Receive(payload)
		}
	case ws.OpClose:
		c.close(payload[:min(len(payload), 2)], nil) // Echo the status, if there is one.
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
