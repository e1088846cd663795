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
	// maxPendingConns is how many QUIC connections may be waiting to open their stream.
	maxPendingConns = 4096
	// setupTimeout is how long a client has from its first packet to opening its stream.
	setupTimeout = 10 * time.Second
	// unverifiedRate is how many handshakes a second are accepted before clients must prove their
	// address first.
	unverifiedRate = 200
	receiveWindow  = 128 << 10
	maxHeaders     = 16 << 10
	maxStreams     = 1 << 60 // The most streams that QUIC can count.

	noError = quic.ApplicationErrorCode(http3.ErrCodeNoError)
)

// Endpoint serves WebTransport on a UDP socket.
type Endpoint struct {
	socket   net.PacketConn
	quic     *quic.Transport
	web      *webtransport.Server
	rotation *certificateRotation // This is nil if a certificate was supplied.
	pending  atomic.Int64         // Counts the pendingConns.
	serving  sync.WaitGroup

	accepting     context.Context // Ends when shutdown begins.
	stopAccepting context.CancelFunc
}

// pendingConn is a QUIC connection that has not yet opened its one WebTransport session and stream.
// It is stored in the context of the connection's requests.
type pendingConn struct {
	endpoint  *Endpoint
	conn      *quic.Conn
	timeout   context.Context // Ends after setupTimeout, or at shutdown.
	release   func()          // Stops counting the connection as pending, and ends timeout.
	keepOpen  func() bool     // Stops timeout from closing it. It returns false if that is too late.
	requested atomic.Bool     // The connection has made its one request.
}

type pendingConnKey struct{}

// Listen serves WebTransport on a socket until Shutdown, which closes the socket. Requests go to
// handler, which should call Upgrade. If secure is nil, the certificate is self-signed. A Server
// has at most one Endpoint.
func (s *Server) Listen(
	socket net.PacketConn, secure *tls.Config, handler http.Handler,
) (*Endpoint, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.shutdownAction != nil:
		return nil, errShutdown
	case s.endpoint != nil:
		return nil, errors.New("WebTransport is already being served")
	}
	e := &Endpoint{socket: batchWrites(socket)}
	if secure == nil {
		e.rotation = new(certificateRotation)
		secure = &tls.Config{GetCertificate: e.rotation.certificate}
	}
	e.accepting, e.stopAccepting = context.WithCancel(context.Background())
	unverified := rate.NewLimiter(unverifiedRate, unverifiedRate)
	e.quic = &quic.Transport{
		Conn:                e.socket,
		ConnContext:         e.addPending,
		VerifySourceAddress: func(net.Addr) bool { return !unverified.Allow() },
	}
	e.web = newWebTransportServer(handler)
	listener, err := e.quic.ListenEarly(http3.ConfigureTLSConfig(secure), quicConfig())
	if err != nil {
		e.stopAccepting()
		return nil, err
	}
	e.serving.Go(func() { e.accept(listener) })
	s.endpoint = e
	return e, nil
}

func newWebTransportServer(handler http.Handler) *webtransport.Server {
	return &webtransport.Server{
		H3:          &http3.Server{Handler: oneRequest(handler), MaxHeaderBytes: maxHeaders},
		CheckOrigin: func(*http.Request) bool { return true }, // The handler checks it.
		// Safari refuses a server that gives a session no flow-control credit. The limits that
		// matter are those in quicConfig.
		Config: &webtransport.Config{
			MaxIncomingStreams:    maxStreams,
			MaxIncomingUniStreams: maxStreams,
			MaxIncomingData:       maxStreams,
		},
	}
}

func quicConfig() *quic.Config {
	return &quic.Config{
		EnableDatagrams:                  true,
		EnableStreamResetPartialDelivery: true,
		RequireStreamCreditRelease:       true,
		InitialStreamReceiveWindow:       receiveWindow,
		MaxStreamReceiveWindow:           receiveWindow,
		InitialConnectionReceiveWindow:   2 * receiveWindow,
		MaxConnectionReceiveWindow:       2 * receiveWindow,
		MaxIncomingStreams:               4, // HTTP/3 itself uses one.
		MaxIncomingUniStreams:            8, // HTTP/3 itself uses three.
		MaxIdleTimeout:                   setupTimeout,
		KeepAlivePeriod:                  setupTimeout / 3, // A Path is silent while its world is idle.
		// QUIC's smallest packet size holds our largest datagram, and fits through tunnels.
		InitialPacketSize:       1200,
		DisablePathMTUDiscovery: true,
	}
}

// Addr returns the socket's address.
func (e *Endpoint) Addr() net.Addr { return e.socket.LocalAddr() }

// Hashes returns the SHA-256 of each self-signed certificate that a client may be served. It
// returns none if a certificate was supplied.
func (e *Endpoint) Hashes() ([][]byte, error) {
	if e.rotation == nil {
		return nil, nil
	}
	return e.rotation.hashes()
}

// addPending is called at a connection's first packet, with a context that ends when the connection
// does.
func (e *Endpoint) addPending(ctx context.Context, _ *quic.ClientInfo) (context.Context, error) {
	if e.accepting.Err() != nil || e.pending.Load() >= maxPendingConns {
		return nil, errors.New("no more connections are being taken")
	}
	e.pending.Add(1)
	timeout, cancel := context.WithTimeout(e.accepting, setupTimeout)
	release := sync.OnceFunc(func() {
		cancel()
		e.pending.Add(-1)
	})
	a := &pendingConn{endpoint: e, timeout: timeout, release: release}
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
		a.keepOpen = context.AfterFunc(a.timeout, func() {
			_ = conn.CloseWithError(noError, "no stream was opened in time")
		})
		e.serving.Go(func() {
			_ = e.web.ServeQUICConn(conn) // The connection's own reader reports why it ended.
			_ = conn.CloseWithError(noError, "")
		})
	}
}

// oneRequest closes a connection that makes a second request, so that the limits on connections
// also limit requests.
func oneRequest(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a := r.Context().Value(pendingConnKey{}).(*pendingConn)
		if a.requested.Swap(true) {
			code := quic.ApplicationErrorCode(http3.ErrCodeExcessiveLoad)
			_ = a.conn.CloseWithError(code, "a connection may make one request")
			return
		}
		handler.ServeHTTP(w, r)
	})
}

// upgrade answers the request, whatever the outcome, and waits for the client's stream.
func (a *pendingConn) upgrade(
	w http.ResponseWriter, r *http.Request,
) (*webtransport.Session, *webtransport.Stream, error) {
	web, err := a.endpoint.web.Upgrade(w, r)
	if err != nil {
		http.Error(w, "this port serves WebTransport alone", http.StatusBadRequest)
		return nil, nil, err
	}
	stream, err := web.AcceptStream(a.timeout)
	if err == nil && !a.keepOpen() {
		err = a.timeout.Err()
	}
	a.release() // This closes the connection, unless keepOpen succeeded.
	return web, stream, err
}

// close releases the endpoint. Every connection must have ended.
func (e *Endpoint) close() {
	_ = e.web.Close()
	_ = e.quic.Close()
	_ = e.socket.Close()
	e.serving.Wait()
}
