// Package bus carries messages between the nodes of a cluster, over plain NATS. A message may be lost, so nothing that
// must be safe goes this way.
package bus

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	maxWaiting    = 16_384 // messages that have not been written
	reconnectTime = 250 * time.Millisecond
	pingPeriod    = time.Second // after two with no answer, the connection is made again
)

// Everyone is the address of all nodes but the sender.
const Everyone = 0

// ErrDown means that a message could not be sent.
var ErrDown = errors.New("NATS cannot be reached")

// Bus is one node's connection. Any goroutine may use it.
type Bus struct {
	conn    *nats.Conn
	prefix  string
	outbox  chan *nats.Msg
	closing chan struct{}
	closed  chan struct{}
}

// Dial connects, or goes on trying to. Clusters that share a NATS are kept apart by their secrets. changed is told of each
// outage, and with nil of its end. No error holds the URL's password.
func Dial(url string, secret []byte, changed func(error)) (*Bus, error) {
	up := func(*nats.Conn) { changed(nil) }
	conn, err := nats.Connect(url, nats.Name("orrery"), nats.NoEcho(), nats.NoCallbacksAfterClientClose(),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectWait(reconnectTime),
		nats.ReconnectBufSize(-1), nats.PingInterval(pingPeriod), nats.FlusherTimeout(2*pingPeriod),
		nats.ConnectHandler(up), nats.ReconnectHandler(up),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { changed(errors.Join(ErrDown, err)) }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { changed(errors.Join(ErrDown, err)) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { changed(err) }))
	if err != nil {
		return nil, errors.New("the NATS URL cannot be read; write nats://HOST:4222, or nats://USER:PASSWORD@HOST:4222")
	}
	digest := sha256.Sum256(append([]byte("bus"), secret...))
	b := &Bus{
		conn: conn, prefix: fmt.Sprintf("orrery.%x.", digest[:8]),
		outbox: make(chan *nats.Msg, maxWaiting), closing: make(chan struct{}), closed: make(chan struct{}),
	}
	go b.write()
	return b, nil
}

// write has a goroutine of its own, since a write to a stalled socket waits.
func (b *Bus) write() {
	defer close(b.closed)
	for {
		select {
		case message := <-b.outbox:
			_ = b.conn.PublishMsg(message)
		case <-b.closing:
			for range len(b.outbox) {
				_ = b.conn.PublishMsg(<-b.outbox)
			}
			return
		}
	}
}

// Up reports whether messages are likely to arrive.
func (b *Bus) Up() bool { return b.conn.IsConnected() }

func (b *Bus) subject(node int64) string { return b.prefix + strconv.FormatInt(node, 10) }

// Listen has hear called, on one goroutine for each address, with what is sent to a node and to everyone. If the sender
// waits for an answer, reply gives it, at any time.
func (b *Bus) Listen(node int64, hear func(message []byte, reply func([]byte))) (stop func()) {
	handle := func(m *nats.Msg) { hear(m.Data, func(answer []byte) { _ = b.post(m.Reply, answer) }) }
	own, _ := b.conn.Subscribe(b.subject(node), handle) // it fails only once the bus is closed
	all, _ := b.conn.Subscribe(b.subject(Everyone), handle)
	return func() { _, _ = own.Unsubscribe(), all.Unsubscribe() }
}

// Tell sends a message, after all that were told before. It never waits.
func (b *Bus) Tell(node int64, message []byte) error { return b.post(b.subject(node), message) }

func (b *Bus) post(subject string, message []byte) error {
	if subject == "" {
		return nil
	}
	select {
	case b.outbox <- &nats.Msg{Subject: subject, Data: message}:
		return nil
	default:
		return ErrDown
	}
}

// Ask sends a message, and waits for the answer.
func (b *Bus) Ask(ctx context.Context, node int64, message []byte) ([]byte, error) {
	if !b.Up() {
		return nil, ErrDown
	}
	answer, err := b.conn.RequestWithContext(ctx, b.subject(node), message)
	if errors.Is(err, nats.ErrNoResponders) {
		return nil, fmt.Errorf("node %d is not listening", node)
	} else if err != nil {
		return nil, err
	}
	return answer.Data, nil
}

// Close sends what it can, and ends the connection.
func (b *Bus) Close() {
	close(b.closing)
	<-b.closed
	b.conn.Close()
}
