package cli

import (
	"container/list"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// maxWaiting is the most connections that may wait for a request, or for the rest of its headers.
const maxWaiting = 16_384

// idleTime is longer than a load balancer keeps an idle connection, which is 60 s at AWS and 600 s at Google Cloud. If the
// server closed one first, a request on its way would get a 502.
const idleTime = 620 * time.Second

// newWebServer limits what a connection can hold before it is a game's. A WebSocket leaves these limits behind.
func newWebServer(game http.Handler, log *slog.Logger) *http.Server {
	room := &waitingRoom{places: map[net.Conn]*list.Element{}}
	return &http.Server{
		Handler: game, ConnState: room.note, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		MaxHeaderBytes: 64 << 10, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, IdleTimeout: idleTime,
		WriteTimeout: 10 * time.Minute, // a profile or a drain may take five
	}
}

// waitingRoom makes room by closing the connection that has waited longest, so those that say nothing keep nobody out.
type waitingRoom struct {
	mu     sync.Mutex
	order  list.List // of net.Conn, oldest first
	places map[net.Conn]*list.Element
}

func (r *waitingRoom) note(conn net.Conn, state http.ConnState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.remove(conn)
	if state == http.StateNew || state == http.StateIdle {
		r.places[conn] = r.order.PushBack(conn)
	}
	if len(r.places) > maxWaiting {
		oldest := r.order.Front().Value.(net.Conn)
		r.remove(oldest)
		go func() { _ = oldest.Close() }() // TLS writes as it closes, and so may wait
	}
}

func (r *waitingRoom) remove(conn net.Conn) {
	if place := r.places[conn]; place != nil {
		r.order.Remove(place)
		delete(r.places, conn)
	}
}
