package transport

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"

	"github.com/gobwas/ws"
)

var errShutdown = errors.New("server is shutting down")

// serverConn is a WebSocket or a WebTransport connection, as its Server sees it.
type serverConn interface {
	Conn
	end(cause error)
}

// Server upgrades HTTP requests and owns the connections that result.
type Server struct {
	options Options
	poller  poller
	active  sync.WaitGroup // Counts upgrades in progress, and connections not yet Closed.

	mu    sync.Mutex // Taken before a connection's lock.
	conns map[serverConn]struct{}
	// shutdownAction is nil until Shutdown. Then it is what was last done to every connection, and
	// is done to any that is added later.
	shutdownAction func(serverConn)
	endpoint       *Endpoint // This is nil until Listen.
}

// NewServer returns a Server, which holds no goroutine or descriptor until its first connection.
func NewServer(options Options) *Server {
	if options.MaxMessage <= 0 {
		options.MaxMessage = defaultMaxMessage
	}
	if options.MaxBacklog <= 0 {
		options.MaxBacklog = defaultMaxBacklog
	}
	return &Server{options: options, conns: map[serverConn]struct{}{}}
}

// Upgrade turns a request into a WebSocket, or into a DatagramConn if it came to the Endpoint. It
// does not wait for the connection to close. It calls accept before any Receive, and accept may
// already call Send and Close. Receive and Closed may be called before Upgrade returns.
//
// If it returns an error, it has answered the request and has not called accept.
func (s *Server) Upgrade(w http.ResponseWriter, r *http.Request, accept func(Conn) Receiver) error {
	if !s.beginUpgrade() {
		http.Error(w, errShutdown.Error(), http.StatusServiceUnavailable)
		return errShutdown
	}
	defer s.active.Done()

	if a, ok := r.Context().Value(pendingConnKey{}).(*pendingConn); ok {
		return s.upgradeWebTransport(a, w, r, accept)
	}
	socket, early, err := handshake(w, r)
	if err != nil {
		return err
	}
	c := newConn(s)
	c.driver = s.newDriver(c, socket)
	s.add(c)
	defer func() { // Deferred, so that a panic in accept does not leak the socket.
		if c.receiver == nil {
			c.end(nil)
		}
		c.driver.start()
	}()
	c.receiver = accept(c)
	c.handleInput(early)
	return nil
}

// Shutdown closes every connection with status 1001, waits for them until ctx ends, and then aborts
// the rest. It returns only after every Closed has returned, so a Receiver must not call it.
func (s *Server) Shutdown(ctx context.Context) {
	s.applyToAll(func(c serverConn) { c.Close(int(ws.StatusGoingAway), errShutdown.Error()) })
	if e := s.endpoint; e != nil { // This cannot change once shutdownAction is set.
		e.stopAccepting()
		defer e.close()
	}
	stop := context.AfterFunc(ctx, func() {
		s.applyToAll(func(c serverConn) { c.end(nil) })
	})
	s.active.Wait()
	stop()
	s.poller.stop()
}

func (s *Server) newDriver(c *conn, socket net.Conn) driver {
	if tcp, ok := innermost(socket).(*net.TCPConn); ok {
		// A socket that refuses these options still works.
		_ = tcp.SetNoDelay(true)
		_ = tcp.SetWriteBuffer(sendBuffer)
	}
	if !s.options.Portable {
		// If this fails, as it does without a spare descriptor, the portable driver still works.
		if p, err := s.poller.adopt(c, socket); err == nil {
			return p
		}
	}
	return newPortableDriver(c, socket)
}

// beginUpgrade counts an upgrade as active, or returns false if the server is shutting down.
func (s *Server) beginUpgrade() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shutdownAction != nil {
		return false
	}
	s.active.Add(1)
	return true
}

func (s *Server) add(c serverConn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active.Add(1)
	s.conns[c] = struct{}{}
	if s.shutdownAction != nil { // Shutdown began during the handshake.
		s.shutdownAction(c)
	}
}

func (s *Server) remove(c serverConn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
	s.active.Done()
}

// applyToAll applies a step of the shutdown to every connection, including those added later.
func (s *Server) applyToAll(action func(serverConn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shutdownAction = action
	for c := range s.conns {
		action(c)
	}
}
