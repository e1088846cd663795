// Package bus carries messages between the nodes of a cluster, over plain NATS. A message may be lost, so nothing that
// must be safe goes this way.
package bus

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"
)

const (
	maxWaiting      = 16_384 // messages that have not been written
	maxWaitingBytes = 64 << 20

	failureHeader = "Orrery-Failure" // says why a message stands in for an answer
)

// Everyone is the address of all nodes but the sender.
const Everyone = 0

// ErrDown means that a message could not be sent.
var ErrDown = errors.New("NATS cannot be reached")

// Bus is one node's connection. Any goroutine may use it.
type Bus struct {
	url, prefix string
	changed     func(error)

	conn    atomic.Pointer[nats.Conn]
	dropped chan struct{} // has room for the one word of a connection's end
	outbox  chan *nats.Msg
	waiting atomic.Int64 // bytes in outbox
	closing chan struct{}
	closed  chan struct{}

	mu        sync.Mutex
	listeners map[*listener]*nats.Subscription
}

// Dial connects, or goes on trying to. Clusters that share a NATS are kept apart by their secrets. changed is told of each
// outage by an ErrDown, and with nil of its end. Any other error means only that messages were lost. None holds the URL's
// password.
func Dial(url string, secret []byte, changed func(error)) (*Bus, error) {
	digest := sha256.Sum256(append([]byte("bus"), secret...))
	b := &Bus{
		url: url, prefix: fmt.Sprintf("orrery.%x.", digest[:8]), changed: changed, listeners: map[*listener]*nats.Subscription{},
		dropped: make(chan struct{}, 1), outbox: make(chan *nats.Msg, maxWaiting), closing: make(chan struct{}), closed: make(chan struct{}),
	}
	if err := b.connect(); err != nil {
		return nil, err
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
			b.publish(message)
		case <-b.dropped:
			_ = b.connect() // only a bad URL fails
		case <-b.closing:
			for range len(b.outbox) {
				b.publish(<-b.outbox)
			}
			return
		}
	}
}

// publish passes over the errors of an outage, which has been reported.
func (b *Bus) publish(message *nats.Msg) {
	b.waiting.Add(-int64(len(message.Data)))
	conn := b.conn.Load()
	if !errors.Is(conn.PublishMsg(message), nats.ErrMaxPayload) {
		return
	}
	if err := b.tooLarge(message.Data); strings.HasPrefix(message.Subject, b.prefix) {
		b.changed(err)
	} else { // it is an answer, for which somebody waits
		_ = conn.PublishMsg(&nats.Msg{Subject: message.Subject, Header: nats.Header{failureHeader: {err.Error()}}})
	}
}

func (b *Bus) tooLarge(message []byte) error {
	return fmt.Errorf("a message of %d bytes is over NATS's max_payload of %d", len(message), b.conn.Load().MaxPayload())
}

// Up reports whether messages are likely to arrive.
func (b *Bus) Up() bool { return b.conn.Load().IsConnected() }

func (b *Bus) subject(node int64) string { return b.prefix + strconv.FormatInt(node, 10) }

// Listen has hear called, on one goroutine for each address, with what is sent to a node and to everyone. If the sender
// waits for an answer, reply gives it, at any time.
func (b *Bus) Listen(node int64, hear func(message []byte, reply func([]byte))) (stop func()) {
	handle := func(m *nats.Msg) { hear(m.Data, func(answer []byte) { _ = b.post(m.Reply, answer) }) }
	stopOwn, stopAll := b.listen(b.subject(node), handle), b.listen(b.subject(Everyone), handle)
	return func() {
		stopOwn()
		stopAll()
	}
}

// Tell sends a message, after all that were told before. It never waits.
func (b *Bus) Tell(node int64, message []byte) error { return b.post(b.subject(node), message) }

func (b *Bus) post(subject string, message []byte) error {
	if subject == "" {
		return nil
	}
	if b.waiting.Add(int64(len(message))) <= maxWaitingBytes {
		select {
		case b.outbox <- &nats.Msg{Subject: subject, Data: message}:
			return nil
		default:
		}
	}
	b.waiting.Add(-int64(len(message)))
	return ErrDown
}

// Ask sends a message, and waits for the answer.
func (b *Bus) Ask(ctx context.Context, node int64, message []byte) ([]byte, error) {
	if !b.Up() {
		return nil, ErrDown
	}
	answer, err := b.conn.Load().RequestWithContext(ctx, b.subject(node), message)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return nil, fmt.Errorf("node %d is not listening", node)
	case errors.Is(err, nats.ErrMaxPayload):
		return nil, b.tooLarge(message)
	case err != nil:
		return nil, err
	case answer.Header.Get(failureHeader) != "":
		return nil, fmt.Errorf("node %d could not answer: %s", node, answer.Header.Get(failureHeader))
	}
	return answer.Data, nil
}

// Close sends what it can, and ends the connection.
func (b *Bus) Close() {
	close(b.closing)
	<-b.closed
	b.conn.Load().Close()
}
