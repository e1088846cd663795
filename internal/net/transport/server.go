package transport

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gobwas/ws"
)

var errShutdown = errors.New("server is shutting down")

// serverConn is a connection of either kind, as its Server sees it.
type serverConn interface {
	Conn
	end(cause error)
}

// Server upgrades HTTP requests and owns the connections that result.
type Server struct {
	options Options
	poller  poller
	active  sync.WaitGroup // upgrades under way, and connections whose Closed has not returned

	mu             sync.Mutex // taken before a conn's
	conns          map[serverConn]struct{}
	shutdownAction func(serverConn) // nil until Shutdown; then what it has done to every connection
	endpoint       *Endpoint        // nil until Listen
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

// Upgrade makes a WebSocket of the request, or a DatagramConn if it came to the Endpoint, and returns without waiting for
// it to close. It calls accept, which may already Send and Close, before any Receive. Receive and Closed may be called
// before Upgrade returns.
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
	defer func() { // deferred, so that a panic in accept does not leak the socket
		if c.receiver == nil {
			c.end(nil)
		}
		c.driver.start()
	}()
	c.receiver = accept(c)
	c.handleInput(early, time.Now())
	return nil
}

// Shutdown closes every open connection with status 1001, waits for them until ctx ends, and then cuts the rest. When
// it returns, so has every Closed, which means that a Receiver must not call it.
func (s *Server) Shutdown(ctx context.Context) {
	s.applyToAll(func(c serverConn) { c.Close(int(ws.StatusGoingAway), errShutdown.Error()) })
	if e := s.endpoint; e != nil { // which cannot change once dismiss is set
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
		// A socket that refuses these still works.
		_ = tcp.SetNoDelay(true)
		_ = tcp.SetWriteBuffer(sendBuffer)
	}
	if tcp, ok := socket.(*net.TCPConn); ok && !s.options.Portable {
		// Where this fails, as it does without a spare descriptor, the portable pump still works.
		if p, err := s.poller.adopt(c, tcp); err == nil {
			return p
		}
	}
	return newPortableDriver(c, socket)
}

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
	if s.shutdownAction != nil { // Shutdown began during the handshake
		s.shutdownAction(c)
	}
}

func (s *Server) remove(c serverConn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
	s.active.Done()
}

func (s *Server) applyToAll(action func(serverConn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shutdownAction = action
	for c := range s.conns {
		action(c)
	}
}
