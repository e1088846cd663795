package dial

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const (
	acceptSalt = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11" // Fixed by RFC 6455.
	maxRefusal = 1 << 10                                // Bytes read of an error response.
)

var errNoUpgrade = errors.New("did not open a WebSocket")

// WebSocket dials a WebSocket. It goes through the HTTP client, so that client's proxy,
// certificates and dialer apply.
func (d *Dialer) WebSocket(ctx context.Context) (Socket, error) {
	web := *cmp.Or(d.HTTP, http.DefaultClient)
	timeout := cmp.Or(d.timeout, defaultTimeout)
	if web.Timeout > 0 {
		// The HTTP client's timeout would cover the connection's whole life, so apply it to the
		// dial alone.
		timeout = min(timeout, web.Timeout)
		web.Timeout = 0
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	address := d.Page.JoinPath("orrery/connect")
	address.Scheme = strings.Replace(address.Scheme, "ws", "http", 1)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	var nonce [16]byte
	_, _ = rand.Read(nonce[:]) // It never fails.
	key := base64.StdEncoding.EncodeToString(nonce[:])
	request.Header = http.Header{
		"Connection":            {"Upgrade"},
		"Upgrade":               {"websocket"},
		"Sec-Websocket-Version": {"13"},
		"Sec-Websocket-Key":     {key},
	}
	response, err := web.Do(request)
	if err != nil {
		return nil, err
	}
	conn, err := checkUpgrade(response, key)
	if err != nil {
		_ = response.Body.Close()
		return nil, fmt.Errorf("%s %w: %w", address.Redacted(), errNoUpgrade, err)
	}
	return newWebSocket(conn), nil
}

// checkUpgrade checks the server's answer to the handshake, and returns the connection.
func checkUpgrade(response *http.Response, key string) (io.ReadWriteCloser, error) {
	header := response.Header
	accept := sha1.Sum([]byte(key + acceptSalt))
	conn, writable := response.Body.(io.ReadWriteCloser)
	refused := response.StatusCode != http.StatusSwitchingProtocols
	switch {
	case refused && strings.HasPrefix(header.Get("Content-Type"), "text/plain"):
		reason, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal))
		return nil, fmt.Errorf("it answered %d: %q", response.StatusCode, bytes.TrimSpace(reason))
	case refused:
		return nil, fmt.Errorf("it answered %d", response.StatusCode)
	case !writable || !strings.EqualFold(header.Get("Upgrade"), "websocket"):
		return nil, errors.New("it switched to another protocol")
	case header.Get("Sec-Websocket-Accept") != base64.StdEncoding.EncodeToString(accept[:]):
		return nil, errors.New("its Sec-WebSocket-Accept is wrong")
	case header.Get("Sec-Websocket-Extensions") != "" || header.Get("Sec-Websocket-Protocol") != "":
		return nil, errors.New("it chose an extension or a protocol that was not offered")
	}
	return conn, nil
}
