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

// webTransportConn is a WebTransport connection. On its stream, each message is a uvarint length
// and that many bytes, and an empty message is a heartbeat. It closes as TCP does: each side
// finishes the stream, and then the client hangs up.
type webTransportConn struct {
	server *Server
	quic   *quic.Conn
	web    *webtransport.Session
	stream *webtransport.Stream

	datagrams *datagramSender

	mu           sync.Mutex // Never held while the receiver runs or a write blocks.
	waiting      queue
	extraBacklog int         // Bytes that may wait beyond MaxBacklog.
	sentRecently atomic.Bool // Something was sent since the last heartbeat.
	closing      atomic.Bool // No more messages pass, and cause is final. Written under mu.
	cause        error       // The argument for Receiver.Closed.
	reason       string      // The reason that the client is given.
	deadline     *time.Timer // Enforces closeTimeout.

	toWrite chan struct{} // Signals writeStream.
	ended   chan struct{} // Closed, under mu, when the connection ends.

	delivering sync.Mutex // Stops the two readers from calling the receiver at the same time.
	receiver   Receiver
	budget     budget
}

func (s *Server) upgradeWebTransport(
	a *pendingConn, w http.ResponseWriter, r *http.Request, accept func(Conn) Receiver,
) error {
	web, stream, err := a.upgrade(w, r)
	if err != nil {
		return err
	}
	c := &webTransportConn{
		server:    s,
		quic:      a.conn,
		web:       web,
		stream:    stream,
		budget:    newBudget(s.options.MaxMessage),
		toWrite:   make(chan struct{}, 1),
		datagrams: newDatagramSender(a.conn, web),
		ended:     make(chan struct{}),
	}
	s.add(c)
	defer func() { // Deferred, so that a panic in accept does not leak the connection.
		if c.receiver == nil {
			c.end(nil)
		}
		go c.run()
	}()
	c.receiver = accept(c)
	return nil
}

// run serves the connection until it ends, and then tells the receiver.
func (c *webTransportConn) run() {
	defer c.server.remove(c)
	var workers sync.WaitGroup
	workers.Go(c.readStream)
	workers.Go(c.readDatagrams)
	workers.Go(c.writeStream)
	workers.Go(c.datagrams.run)
	c.heartbeat()
	_ = c.quic.CloseWithError(noError, c.reason) // This unblocks the workers.
	workers.Wait()
	if c.receiver != nil {
		c.receiver.Closed(c.cause)
	}
}

func (c *webTransportConn) Close(_ int, reason string) { c.close(reason, nil) }

// close finishes the stream after the queued messages. Closing the QUIC connection at once would
// lose whatever the client has not acknowledged.
func (c *webTransportConn) close(reason string, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closing.Swap(true) {
		c.cause = cause
		c.reason = string(closePayload(1000, reason)[2:]) // Valid UTF-8, cut as for a WebSocket.
		c.deadline = time.AfterFunc(closeTimeout, func() { c.end(nil) })
		signal(c.toWrite)
	}
}

// end aborts the connection. If it was already closing, the earlier cause is kept.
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
}

func (c *webTransportConn) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// isOrderlyClose reports whether an error only says that the client closed its session or its
// connection normally.
func isOrderlyClose(err error) bool {
	if closed, ok := errors.AsType[*quic.ApplicationError](err); ok {
		return closed.Remote && closed.ErrorCode == noError
	}
	closed, ok := errors.AsType[*webtransport.SessionError](err)
	return ok && closed.Remote
}

// signal wakes the goroutine that waits on a channel of capacity one. It never blocks.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
