// Package bus carries messages between the nodes of a cluster over core NATS. A message may be
// lost, so nothing that must be durable goes this way. Other users of the NATS server can read the
// messages, but cannot forge or replay them.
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
	// These limit the messages that are queued and not yet written.
	maxWaiting      = 16_384
	maxWaitingBytes = 64 << 20

	// failureHeader marks a message that is sent in place of an answer, and says why.
	failureHeader = "Orrery-Failure"
)

// Everyone is the address of all nodes but the sender.
const Everyone = 0

// ErrDown means that a message could not be sent.
var ErrDown = errors.New("NATS cannot be reached")

// Bus is one node's connection to NATS. It is safe for concurrent use.
type Bus struct {
	url      string
	onStatus func(error)

	cluster atomic.Pointer[clusterKeys]
	id      [idSize]byte  // A random id for this sender.
	sent    atomic.Uint64 // The number of the last message sent.

	conn         atomic.Pointer[nats.Conn]
	dropped      chan struct{} // Signals that the NATS client has given up on its connection.
	outbox       chan outgoing
	waitingBytes atomic.Int64 // The size of the messages in outbox.
	closing      chan struct{}
	closed       chan struct{}

	mu        sync.Mutex
	listeners map[*listener]*nats.Subscription
}

// outgoing is a message that has yet to be sealed and written.
type outgoing struct {
	subject string
	message []byte
	// requestSignature is the signature of the request that this answers, or nil if it is not an
	// answer.
	requestSignature []byte
}

// Dial connects to NATS. If the server is down, it keeps trying in the background.
//
// onStatus is called with an ErrDown when an outage begins, and with nil when it ends. Any other
// error means only that messages were lost. No error includes the URL's password.
func Dial(url string, onStatus func(error)) (*Bus, error) {
	b := &Bus{
		url:       url,
		onStatus:  onStatus,
		listeners: map[*listener]*nats.Subscription{},
		dropped:   make(chan struct{}, 1),
		outbox:    make(chan outgoing, maxWaiting),
		closing:   make(chan struct{}),
		closed:    make(chan struct{}),
	}
	rand.Read(b.id[:])
	if err := b.connect(); err != nil {
		return nil, err
	}
	go b.write()
	return b, nil
}

// SetSecret says which cluster the node is in. Call it before Listen, and before sending anything.
// The cluster's subjects and its signing key are derived from the secret.
func (b *Bus) SetSecret(secret []byte) { b.cluster.Store(newClusterKeys(secret)) }

func (b *Bus) seal(message, scope []byte) []byte {
	return b.cluster.Load().seal(message, scope, messageID{b.id, b.sent.Add(1)})
}

// write publishes the queued messages. It runs on its own goroutine, because a write to a stalled
// socket blocks.
func (b *Bus) write() {
	defer close(b.closed)
	for {
		select {
		case message := <-b.outbox:
			b.publish(message)
		case <-b.dropped:
			_ = b.connect() // This fails only for a bad URL, which Dial has ruled out.
		case <-b.closing:
			for range len(b.outbox) {
				b.publish(<-b.outbox)
			}
			return
		}
	}
}

// publish signs and sends a message. It ignores the errors of an outage, which has been reported
// already.
func (b *Bus) publish(out outgoing) {
	b.waitingBytes.Add(-int64(len(out.message)))
	scope := out.requestSignature
	if scope == nil {
		scope = []byte(out.subject)
	}
	conn := b.conn.Load()
	sealed := b.seal(out.message, scope)
	err := conn.Publish(out.subject, sealed)
	if !errors.Is(err, nats.ErrMaxPayload) {
		return
	}
	err = b.tooLarge(sealed)
	if out.requestSignature == nil {
		b.onStatus(err)
		return
	}
	// The other node is waiting for this answer, so tell it why there is none.
	header := nats.Header{failureHeader: {err.Error()}}
	_ = conn.PublishMsg(&nats.Msg{Subject: out.subject, Header: header})
}

func (b *Bus) tooLarge(message []byte) error {
	return fmt.Errorf("a message of %d bytes is over NATS's max_payload of %d",
		len(message), b.conn.Load().MaxPayload())
}

// Up reports whether messages are likely to arrive.
func (b *Bus) Up() bool { return b.conn.Load().IsConnected() }

// Listen calls handle with each message that is sent to a node or to Everyone. Each of those two
// addresses has its own goroutine. If the sender used Ask, reply sends the answer, and may be
// called after handle has returned.
func (b *Bus) Listen(node int64, handle func(message []byte, reply func([]byte))) (stop func()) {
	cluster := b.cluster.Load()
	stopOwn := b.listen(cluster.subject(node), b.verified(cluster, handle))
	stopAll := b.listen(cluster.subject(Everyone), b.verified(cluster, handle))
	return func() {
		stopOwn()
		stopAll()
	}
}

// verified returns a handler for one subject, which drops forged and replayed messages and passes
// on the rest.
func (b *Bus) verified(
	cluster *clusterKeys, handle func(message []byte, reply func([]byte)),
) nats.MsgHandler {
	var mu sync.Mutex // The handlers of an old and a new connection may overlap.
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
		reply := func(answer []byte) { _ = b.enqueue(outgoing{m.Reply, answer, signatureOf(m.Data)}) }
		handle(message, reply)
	}
}

// Tell sends a message that needs no answer. Messages are sent in the order of the calls. It never
// blocks.
func (b *Bus) Tell(node int64, message []byte) error {
	return b.enqueue(outgoing{subject: b.cluster.Load().subject(node), message: message})
}

func (b *Bus) enqueue(out outgoing) error {
	if out.subject == "" { // This is a reply to a message that did not ask for one.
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

// Close sends the queued messages if it can, and closes the connection.
func (b *Bus) Close() {
	close(b.closing)
	<-b.closed
	b.conn.Load().Close()
}
