package transport

import (
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/webtransport-go"
)

// webTransportConn is a WebTransport connection. On its stream, each message is a uvarint length and that many bytes; an empty
// one only shows that the path works. It closes as TCP does: each side finishes the stream, and the client hangs up.
type webTransportConn struct {
	server *Server
	quic   *quic.Conn
	web    *webtransport.Session
	stream *webtransport.Stream

	mu           sync.Mutex // never held while the receiver runs or a write blocks
	waiting      queue
	extraBacklog int // Bytes that may wait beyond MaxBacklog.
	datagrams    datagramQueue
	sentRecently bool        // something was sent since the last beat
	closing      atomic.Bool // the cause is settled and no more messages pass; written under mu
	cause        error
	reason       string
	deadline     *time.Timer

	toWrite chan struct{} // holds one token
	toSend  chan struct{} // likewise, for datagrams
	ended   chan struct{} // closed under mu

	delivering sync.Mutex // keeps the two readers' calls apart
	receiver   Receiver
	budget     budget
}

func (s *Server) upgradeWebTransport(a *pendingConn, w http.ResponseWriter, r *http.Request, accept func(Conn) Receiver) error {
	web, stream, err := a.upgrade(w, r)
	if err != nil {
		return err
	}
	c := &webTransportConn{
		server: s, quic: a.conn, web: web, stream: stream, budget: newBudget(s.options.MaxMessage),
		toWrite: make(chan struct{}, 1), toSend: make(chan struct{}, 1), ended: make(chan struct{}),
	}
	s.add(c)
	defer func() { // deferred, so that a panic in accept does not leak the connection
		if c.receiver == nil {
			c.end(nil)
		}
		go c.run()
	}()
	c.receiver = accept(c)
	return nil
}

func (c *webTransportConn) run() {
	defer c.server.remove(c)
	var workers sync.WaitGroup
	for _, pump := range []func(){c.readStream, c.readDatagrams, c.writeStream, c.sendDatagrams} {
		workers.Go(pump)
	}
	c.heartbeat()
	_ = c.quic.CloseWithError(noError, c.reason) // which frees any pump that is blocked
	workers.Wait()
	if c.receiver != nil {
		c.receiver.Closed(c.cause)
	}
}

func (c *webTransportConn) Close(_ int, reason string) { c.close(reason, nil) }

// close finishes the stream after what is waiting. Hanging up at once would lose what has not been acknowledged.
func (c *webTransportConn) close(reason string, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closing.Swap(true) {
		c.cause, c.reason = cause, string(closePayload(1000, reason)[2:])
		c.deadline = time.AfterFunc(closeTimeout, func() { c.end(nil) })
		signal(c.toWrite)
	}
}

// end cuts the connection now. If it was already closing, the earlier cause stands.
func (c *webTransportConn) end(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLocked(cause)
}

func (c *webTransportConn) endLocked(cause error) {
	if c.hasEnded() {
		return
	}
	if c.closing.Swap(true) {
		c.deadline.Stop()
	} else if !isOrderlyClose(cause) {
		c.cause = cause
	}
	c.waiting.clear()
	close(c.ended)
	signal(c.toSend)
}

func (c *webTransportConn) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// isOrderlyClose reports whether an error only says that the client has closed the session, or its connection, in good order.
func isOrderlyClose(err error) bool {
	if closed, ok := errors.AsType[*quic.ApplicationError](err); ok {
		return closed.Remote && closed.ErrorCode == noError
	}
	closed, ok := errors.AsType[*webtransport.SessionError](err)
	return ok && closed.Remote
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
