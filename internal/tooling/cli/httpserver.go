package cli

import (
	"container/list"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// maxWaiting is the most connections that may wait for a request, or for the rest of its headers.
const maxWaiting = 16_384

// idleTimeout is longer than a load balancer keeps an idle connection, which is 60 s at AWS and 600
// s at Google Cloud. If the server closed one first, a request on its way would get a 502.
const idleTimeout = 620 * time.Second

// newWebServer returns an HTTP server with limits on what a connection can use before it joins the
// game. The limits no longer apply once it has become a WebSocket.
func newWebServer(game http.Handler, log *slog.Logger) *http.Server {
	idle := &idleConnections{elements: map[net.Conn]*list.Element{}}
	return &http.Server{
		Handler:           game,
		ConnState:         idle.stateChanged,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		MaxHeaderBytes:    64 << 10,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		IdleTimeout:       idleTimeout,
		WriteTimeout:      10 * time.Minute, // A profile or a drain may take five minutes.
	}
}

// idleConnections tracks the connections that are waiting for a request. When there are too many it
// closes the oldest, so silent connections cannot keep others out.
type idleConnections struct {
	mu       sync.Mutex
	order    list.List // The net.Conns, oldest first.
	elements map[net.Conn]*list.Element
}

// stateChanged is the HTTP server's ConnState hook.
func (r *idleConnections) stateChanged(conn net.Conn, state http.ConnState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.remove(conn)
	if state == http.StateNew || state == http.StateIdle {
		r.elements[conn] = r.order.PushBack(conn)
	}
	if len(r.elements) > maxWaiting {
		oldest := r.order.Front().Value.(net.Conn)
		r.remove(oldest)
		if secure, ok := oldest.(*tls.Conn); ok {
			oldest = secure.NetConn() // Closing TLS itself writes, and so may block.
		}
		_ = oldest.Close()
	}
}

func (r *idleConnections) remove(conn net.Conn) {
	if place := r.elements[conn]; place != nil {
		r.order.Remove(place)
		delete(r.elements, conn)
	}
}
