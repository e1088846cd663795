package dial

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/coder/websocket"
)

const maxMessage = 256 << 20 // bytes

// WebSocket dials that transport alone.
func (d *Dialer) WebSocket(ctx context.Context) (Socket, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(d.within, dialTime))
	defer cancel()
	conn, response, err := websocket.Dial(ctx, d.Page.JoinPath("orrery/connect").String(), &websocket.DialOptions{HTTPClient: d.HTTP})
	if err != nil && response != nil && strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
		reason, _ := io.ReadAll(response.Body) // the library has kept its start, and left that out of the error
		return nil, fmt.Errorf("%w: %q", err, bytes.TrimSpace(reason))
	} else if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxMessage)
	return webSocket{conn}, nil
}

type webSocket struct{ conn *websocket.Conn }

func (s webSocket) Next() (io.Reader, error) {
	_, body, err := s.conn.Reader(context.Background())
	return body, err
}

func (s webSocket) Write(message []byte) error {
	return s.conn.Write(context.Background(), websocket.MessageBinary, message)
}

func (s webSocket) Close() { _ = s.conn.CloseNow() }
