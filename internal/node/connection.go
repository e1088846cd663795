package node

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/gate"
	"github.com/orrery/orrery/internal/host"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/transport"
	"github.com/orrery/orrery/internal/wire"
)

// cloggedBacklog is the bytes behind a socket past which its client is sent no more updates.
const cloggedBacklog = 16 << 10

// WebSocket close statuses.
const (
	statusNormal    = 1000
	statusGoingAway = 1001
	statusPolicy    = 1008
)

// connection is the shell around one client's gate.
type connection struct {
	node   *Node
	socket transport.Conn
	life   context.Context // ends when ended is set, or with the node's
	cancel context.CancelFunc
	number uint64 // of its hello, among all; set before its login starts

	mu      sync.Mutex
	gate    *gate.Gate
	mailbox *host.Mailbox // while it has a seat
	ended   bool
}

func (n *Node) accept(socket transport.Conn) transport.Receiver {
	c := &connection{node: n, socket: socket, gate: gate.New(n.config.Rules.Name, &n.config.Rules.Manifest, time.Now())}
	c.life, c.cancel = context.WithCancel(n.life)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.connections[c] = struct{}{}
	return c
}

func (c *connection) Receive(message []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return
	}
	verdict := c.gate.Receive(message, time.Now())
	if verdict.Goodbye != nil && verdict.Refused == nil {
		c.node.countRefusal(verdict.Goodbye.Code, verdict.Goodbye.Reason)
	}
	c.obey(verdict)
}

func (c *connection) Closed(cause error) {
	switch {
	case errors.Is(cause, transport.ErrTooLarge):
		c.node.countRefusal(wire.Range, cause.Error())
	case errors.Is(cause, transport.ErrProtocol):
		c.node.countRefusal(wire.Malformed, cause.Error())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if cause == nil {
		c.end(tick.Quit)
	} else {
		c.end(tick.Dropped)
	}
	c.node.mu.Lock()
	defer c.node.mu.Unlock()
	delete(c.node.connections, c)
}

func (c *connection) check() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.ended {
		c.obey(c.gate.Check(time.Now(), c.clogged()))
	}
}

func (c *connection) clogged() bool { return c.socket.Backlog() > cloggedBacklog }

// dismiss tells the client why the connection ends, and ends it.
func (c *connection) dismiss(goodbye *wire.Goodbye) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sayGoodbye(goodbye)
}

// The rest are called with mu held.

func (c *connection) obey(verdict gate.Verdict) {
	if verdict.Hello != nil {
		c.number = c.node.hellos.Add(1)
		go c.node.login(c, verdict.Hello)
	}
	for _, act := range verdict.Acts { // the gate passes none unless the player is in a world
		if !c.mailbox.Post(act) {
			c.refuse(c.gate.Bounce(act))
		}
	}
	if verdict.Refused != nil {
		c.refuse(verdict.Refused)
	}
	if goodbye := verdict.Goodbye; goodbye != nil {
		c.node.log.Limited(slog.LevelInfo, "disconnected a client", string(goodbye.Code), "code", goodbye.Code, "reason", goodbye.Reason)
		c.sayGoodbye(goodbye)
	}
}

func (c *connection) refuse(refused *wire.Refused) {
	c.node.countRefusal(refused.Code, refused.Reason)
	c.socket.Send(wire.Marshal(refused))
}

func (c *connection) sayGoodbye(goodbye *wire.Goodbye) {
	if c.ended {
		return
	}
	status := statusPolicy
	switch goodbye.Code {
	case wire.Shutdown:
		status = statusGoingAway
	case wire.Closed:
		status = statusNormal
	}
	c.socket.Send(wire.Marshal(goodbye))
	c.socket.Close(status, goodbye.Reason)
	c.end(tick.Dropped)
}

func (c *connection) end(cause tick.Cause) {
	if c.mailbox != nil {
		c.mailbox.Leave(cause)
	}
	c.cancel()
	c.ended, c.mailbox = true, nil
}
