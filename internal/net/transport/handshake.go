package transport

import (
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/gobwas/ws"
)

// handshake upgrades a request to a WebSocket, and returns its socket with no deadlines set. It
// answers the request even if it fails. early holds any bytes that net/http had already read beyond
// the request.
func handshake(w http.ResponseWriter, r *http.Request) (socket net.Conn, early []byte, err error) {
	if r.ProtoMajor > 1 {
		err := fmt.Errorf("a WebSocket needs HTTP/1.1, but the request came over %s; "+
			"have the client or proxy use HTTP/1.1", r.Proto)
		http.Error(w, err.Error(), http.StatusHTTPVersionNotSupported)
		return nil, nil, err
	}

	// The upgrader clears the caller's deadlines, so without its own a peer that does not read
	// could hold up Shutdown.
	socket, buffered, _, err := ws.HTTPUpgrader{Timeout: closeTimeout}.Upgrade(r, w)
	if errors.Is(err, ws.ErrNotHijacker) {
		return nil, nil, fmt.Errorf("cannot take over the connection from a %T; middleware that "+
			"wraps the ResponseWriter needs the method Unwrap() http.ResponseWriter", w)
	}
	if err == nil {
		early, err = buffered.Peek(buffered.Reader.Buffered())
	}
	if err != nil {
		if socket != nil {
			_ = socket.Close()
		}
		return nil, nil, fmt.Errorf("upgrade to WebSocket: %w", err)
	}
	return socket, early, nil
}

// layer is a connection that wraps another, as TLS does.
type layer interface{ NetConn() net.Conn }

func innermost(socket net.Conn) net.Conn {
	for {
		outer, ok := socket.(layer)
		if !ok {
			return socket
		}
		socket = outer.NetConn()
	}
}
