// Package bus carries messages between the nodes of a cluster, over plain NATS. A message may be lost, so nothing that
// must be safe goes this way. Other users of NATS can read the messages, but can neither forge nor repeat one.
package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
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
	url      string
	onStatus func(error)

	cluster atomic.Pointer[clusterKeys]
	id      [idSize]byte
	sent    atomic.Uint64 // counts the messages

	conn         atomic.Pointer[nats.Conn]
	dropped      chan struct{} // has room for the one word of a connection's end
	outbox       chan outgoing
	waitingBytes atomic.Int64 // bytes in outbox
	closing      chan struct{}
	closed       chan struct{}

	mu        sync.Mutex
	listeners map[*listener]*nats.Subscription
}

// outgoing is a message that has yet to be sealed and written.
type outgoing struct {
	subject          string
	message          []byte
	requestSignature []byte // the signature of the call that it answers, if it is an answer
}

// Dial connects, or goes on trying to. changed is told of each outage by an ErrDown, and with nil of its end. Any other
// error means only that messages were lost. None holds the URL's password.
func Dial(url string, onStatus func(error)) (*Bus, error) {
	b := &Bus{
		url: url, onStatus: onStatus, listeners: map[*listener]*nats.Subscription{},
		dropped: make(chan struct{}, 1), outbox: make(chan outgoing, maxWaiting), closing: make(chan struct{}), closed: make(chan struct{}),
	}
	rand.Read(b.id[:])
	if err := b.connect(); err != nil {
		return nil, err
	}
	go b.write()
	return b, nil
}

// SetSecret says which cluster the node is in. It comes before any message, and before Listen. The secret gives the
// cluster subjects of its own, and signs its messages.
func (b *Bus) SetSecret(secret []byte) { b.cluster.Store(newClusterKeys(secret)) }

func (b *Bus) seal(message, scope []byte) []byte {
	return b.cluster.Load().seal(message, scope, messageID{b.id, b.sent.Add(1)})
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
func (b *Bus) publish(out outgoing) {
	b.waitingBytes.Add(-int64(len(out.message)))
	scope := out.requestSignature
	if scope == nil {
		scope = []byte(out.subject)
	}
	conn, sealed := b.conn.Load(), b.seal(out.message, scope)
	if !errors.Is(conn.Publish(out.subject, sealed), nats.ErrMaxPayload) {
		return
	}
	if err := b.tooLarge(sealed); out.requestSignature == nil {
		b.onStatus(err)
	} else { // somebody waits for it
		_ = conn.PublishMsg(&nats.Msg{Subject: out.subject, Header: nats.Header{failureHeader: {err.Error()}}})
	}
}

func (b *Bus) tooLarge(message []byte) error {
	return fmt.Errorf("a message of %d bytes is over NATS's max_payload of %d", len(message), b.conn.Load().MaxPayload())
}

// Up reports whether messages are likely to arrive.
func (b *Bus) Up() bool { return b.conn.Load().IsConnected() }

// Listen has hear called, on one goroutine for each address, with what is sent to a node and to everyone. If the sender
// waits for an answer, reply gives it, at any time.
func (b *Bus) Listen(node int64, handle func(message []byte, reply func([]byte))) (stop func()) {
	cluster := b.cluster.Load()
	stopOwn := b.listen(cluster.subject(node), b.verified(cluster, handle))
	stopAll := b.listen(cluster.subject(Everyone), b.verified(cluster, handle))
	return func() {
		stopOwn()
		stopAll()
	}
}

// verified passes on the messages of one subject that a node of the cluster has sent, each once.
func (b *Bus) verified(cluster *clusterKeys, handle func(message []byte, reply func([]byte))) nats.MsgHandler {
	var mu sync.Mutex // the handlers of two connections may overlap
	seen := replayWindow{}
	return func(m *nats.Msg) {
		message, s, err := cluster.unseal(m.Data, []byte(m.Subject))
		if err == nil {
			mu.Lock()
			err = seen.admit(s)
			mu.Unlock()
		}
		if err != nil {
			b.onStatus(err)
			return
		}
		handle(message, func(answer []byte) { _ = b.enqueue(outgoing{m.Reply, answer, signatureOf(m.Data)}) })
	}
}

// Tell sends a message, after all that were told before. It never waits.
func (b *Bus) Tell(node int64, message []byte) error {
	return b.enqueue(outgoing{subject: b.cluster.Load().subject(node), message: message})
}

func (b *Bus) enqueue(out outgoing) error {
	if out.subject == "" {
		return nil
	}
	if b.waitingBytes.Add(int64(len(out.message))) <= maxWaitingBytes {
		select {
		case b.outbox <- out:
			return nil
		default:
		}
	}
	b.waitingBytes.Add(-int64(len(out.message)))
	return ErrDown
}

// Ask sends a message, and waits for the answer.
func (b *Bus) Ask(ctx context.Context, node int64, message []byte) ([]byte, error) {
	if !b.Up() {
		return nil, ErrDown
	}
	subject := b.cluster.Load().subject(node)
	request := b.seal(message, []byte(subject))
	answer, err := b.conn.Load().RequestWithContext(ctx, subject, request)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return nil, fmt.Errorf("node %d is not listening", node)
	case errors.Is(err, nats.ErrMaxPayload):
		return nil, b.tooLarge(request)
	case err != nil:
		return nil, err
	case answer.Header.Get(failureHeader) != "":
		return nil, fmt.Errorf("node %d could not answer: %s", node, answer.Header.Get(failureHeader))
	}
	message, _, err = b.cluster.Load().unseal(answer.Data, signatureOf(request))
	return message, err
}

// Close sends what it can, and ends the connection.
func (b *Bus) Close() {
	close(b.closing)
	<-b.closed
	b.conn.Load().Close()
}
