package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"
	"golang.org/x/time/rate"
)

const (
	maxPendingConns = 4096             // QUIC connections that have no stream yet
	setupTimeout    = 10 * time.Second // from a first packet to the stream
	unverifiedRate  = 200              // handshakes a second, past which a client must first prove its address
	receiveWindow   = 128 << 10
	maxHeaders      = 16 << 10
	maxStreams      = 1 << 60 // the most streams that QUIC can count

	noError = quic.ApplicationErrorCode(http3.ErrCodeNoError)
)

// Endpoint serves WebTransport on a UDP socket.
type Endpoint struct {
	socket   net.PacketConn
	quic     *quic.Transport
	web      *webtransport.Server
	rotation *certificateRotation // nil with a real certificate
	pending  atomic.Int64
	serving  sync.WaitGroup

	accepting     context.Context // ends when shutdown begins
	stopAccepting context.CancelFunc
}

// pendingConn is a QUIC connection on its way to being a session, of which it gets one. Its requests' contexts hold it.
type pendingConn struct {
	endpoint  *Endpoint
	conn      *quic.Conn
	timeout   context.Context // ends when its time is up, or at shutdown
	release   func()          // stops counting it
	keepOpen  func() bool     // keeps it past due, unless that has come
	requested atomic.Bool
}

type pendingConnKey struct{}

// Listen serves WebTransport on a socket until Shutdown, which closes it. Requests go to handler, which is to call
// Upgrade. If secure is nil, the certificate is self-made. A Server has at most one Endpoint.
func (s *Server) Listen(socket net.PacketConn, secure *tls.Config, handler http.Handler) (*Endpoint, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.shutdownAction != nil:
		return nil, errShutdown
	case s.endpoint != nil:
		return nil, errors.New("WebTransport is already being served")
	}
	e := &Endpoint{socket: socket}
	if secure == nil {
		e.rotation = new(certificateRotation)
		secure = &tls.Config{GetCertificate: e.rotation.certificate}
	}
	e.accepting, e.stopAccepting = context.WithCancel(context.Background())
	unverified := rate.NewLimiter(unverifiedRate, unverifiedRate)
	e.quic = &quic.Transport{Conn: socket, ConnContext: e.addPending, VerifySourceAddress: func(net.Addr) bool { return !unverified.Allow() }}
	e.web = &webtransport.Server{
		H3:          &http3.Server{Handler: oneRequest(handler), MaxHeaderBytes: maxHeaders},
		CheckOrigin: func(*http.Request) bool { return true }, // the handler's job
		// Safari refuses a server that gives a session no credit. QUIC's own limits, below, are the ones that bind.
		Config: &webtransport.Config{MaxIncomingStreams: maxStreams, MaxIncomingUniStreams: maxStreams, MaxIncomingData: maxStreams},
	}
	listener, err := e.quic.ListenEarly(http3.ConfigureTLSConfig(secure), &quic.Config{
		EnableDatagrams: true, EnableStreamResetPartialDelivery: true, RequireStreamCreditRelease: true,
		InitialStreamReceiveWindow: receiveWindow, MaxStreamReceiveWindow: receiveWindow,
		InitialConnectionReceiveWindow: 2 * receiveWindow, MaxConnectionReceiveWindow: 2 * receiveWindow,
		MaxIncomingStreams: 4, MaxIncomingUniStreams: 8, // HTTP/3 itself takes one and three
		MaxIdleTimeout: setupTimeout,
		// The smallest packet holds the largest datagram, and passes through tunnels.
		InitialPacketSize: 1200, DisablePathMTUDiscovery: true,
	})
	if err != nil {
		e.stopAccepting()
		return nil, err
	}
	e.serving.Go(func() { e.accept(listener) })
	s.endpoint = e
	return e, nil
}

// Addr returns the socket's address.
func (e *Endpoint) Addr() net.Addr { return e.socket.LocalAddr() }

// Hashes returns the SHA-256 of each self-made certificate that a client may meet, or none if the certificate is real.
func (e *Endpoint) Hashes() ([][]byte, error) {
	if e.rotation == nil {
		return nil, nil
	}
	return e.rotation.hashes()
}

// addPending is called at a connection's first packet, with a context that ends when the connection does.
func (e *Endpoint) addPending(ctx context.Context, _ *quic.ClientInfo) (context.Context, error) {
	if e.accepting.Err() != nil || e.pending.Load() >= maxPendingConns {
		return nil, errors.New("no more connections are being taken")
	}
	e.pending.Add(1)
	due, cancel := context.WithTimeout(e.accepting, setupTimeout)
	a := &pendingConn{endpoint: e, timeout: due, release: sync.OnceFunc(func() {
		cancel()
		e.pending.Add(-1)
	})}
	context.AfterFunc(ctx, a.release)
	return context.WithValue(ctx, pendingConnKey{}, a), nil
}

func (e *Endpoint) accept(listener *quic.EarlyListener) {
	for {
		conn, err := listener.Accept(context.Background())
		if err != nil {
			return
		}
		a := conn.Context().Value(pendingConnKey{}).(*pendingConn)
		a.conn = conn
		a.keepOpen = context.AfterFunc(a.timeout, func() { _ = conn.CloseWithError(noError, "no stream was opened in time") })
		e.serving.Go(func() {
			_ = e.web.ServeQUICConn(conn) // a session finds out for itself why it has ended
			_ = conn.CloseWithError(noError, "")
		})
	}
}

// oneRequest ends a connection that asks twice, so that the limits on connections bound requests too.
func oneRequest(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a := r.Context().Value(pendingConnKey{}).(*pendingConn); a.requested.Swap(true) {
			_ = a.conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeExcessiveLoad), "a connection may make one request")
			return
		}
		handler.ServeHTTP(w, r)
	})
}

// upgrade answers the request, whatever the outcome, and waits for the client's stream.
func (a *pendingConn) upgrade(w http.ResponseWriter, r *http.Request) (*webtransport.Session, *webtransport.Stream, error) {
	web, err := a.endpoint.web.Upgrade(w, r)
	if err != nil {
		http.Error(w, "this port serves WebTransport alone", http.StatusBadRequest)
		return nil, nil, err
	}
	stream, err := web.AcceptStream(a.timeout)
	if err == nil && !a.keepOpen() {
		err = a.timeout.Err()
	}
	a.release() // which closes the connection, unless it was reprieved
	return web, stream, err
}

// close is for when no session is left.
func (e *Endpoint) close() {
	_ = e.web.Close()
	_ = e.quic.Close()
	_ = e.socket.Close()
	e.serving.Wait()
}
