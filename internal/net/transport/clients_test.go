package transport

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	coder "github.com/coder/websocket"
	gorilla "github.com/gorilla/websocket"
)

// sizes straddle each change of length encoding and of write path.
var sizes = []int{0, 1, 60, 125, 126, 496, 497, 65535, 65536, 300_000}

func TestCoderClientIsEchoedAndCloses(t *testing.T) {
	eachDriver(t, Options{MaxMessage: 300_000}, func(t *testing.T, r *rig) {
		r.echo()
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		client, _, err := coder.Dial(ctx, r.url(), &coder.DialOptions{
			HTTPClient:      r.web.Client(),
			CompressionMode: coder.CompressionContextTakeover, // offered, and must be declined
		})
		must(t, err)
		client.SetReadLimit(-1)
		for _, size := range sizes {
			must(t, client.Write(ctx, coder.MessageBinary, pattern(size, size)))
			kind, got, err := client.Read(ctx)
			must(t, err)
			if kind != coder.MessageBinary || !bytes.Equal(got, pattern(size, size)) {
				t.Fatalf("%d bytes came back as %d of kind %v", size, len(got), kind)
			}
		}
		client.CloseRead(ctx)
		must(t, client.Ping(ctx))
		must(t, client.Close(coder.StatusNormalClosure, "bye"))
		r.accepted().wantClosed(nil)
	})
}

func TestGorillaClientIsEchoedAndToldWhyItIsClosed(t *testing.T) {
	eachDriver(t, Options{MaxMessage: 300_000}, func(t *testing.T, r *rig) {
		r.echo()
		dialer := gorilla.Dialer{
			TLSClientConfig: r.web.Client().Transport.(*http.Transport).TLSClientConfig,
			WriteBufferSize: 1000, // it fragments at this size
		}
		client, _, err := dialer.Dial(r.url(), nil)
		must(t, err)
		defer func() { _ = client.Close() }()
		must(t, client.SetReadDeadline(time.Now().Add(patience)))
		for _, size := range sizes {
			text := strings.Repeat("€", size/3)
			must(t, client.WriteMessage(gorilla.TextMessage, []byte(text)))
			_, got, err := client.ReadMessage()
			must(t, err)
			if string(got) != text {
				t.Fatalf("%d bytes came back as %d", len(text), len(got))
			}
		}

		p := r.accepted()
		p.Close(4001, strings.Repeat("é", 100))
		_, _, err = client.ReadMessage()
		closed, ok := errors.AsType[*gorilla.CloseError](err)
		if !ok || closed.Code != 4001 || closed.Text != strings.Repeat("é", 61) {
			t.Fatalf("the client was told %v", err)
		}
		p.wantClosed(nil)
	})
}
