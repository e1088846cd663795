package dial

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/gobwas/ws"
)

func dialHandler(t *testing.T, handler http.HandlerFunc) (Socket, error) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	page, _ := url.Parse(strings.Replace(server.URL, "http", "ws", 1))
	return (&Dialer{Page: page, HTTP: &http.Client{Timeout: time.Hour}}).WebSocket(t.Context())
}

func TestWebSocketTalksToAServerThatWeDidNotWrite(t *testing.T) {
	socket, err := dialHandler(t, func(w http.ResponseWriter, r *http.Request) {
		ctx := context.Background()
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			t.Error(err)
			return
		}
		conn.SetReadLimit(-1)
		for {
			_, message, err := conn.Read(ctx)
			if err != nil || string(message) == "bye" {
				_ = conn.Close(websocket.StatusPolicyViolation, "as you wish")
				return
			}
			go func() { // it is echoed in two fragments, with a ping that must be answered before each
				_ = conn.Ping(ctx)
				out, _ := conn.Writer(ctx, websocket.MessageBinary)
				_, _ = out.Write(message[:len(message)/2])
				_ = conn.Ping(ctx)
				_, _ = out.Write(message[len(message)/2:])
				_ = out.Close()
			}()
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	for _, size := range []int{0, 1, 125, 126, 65535, 65536, 1 << 20} {
		want := bytes.Repeat([]byte("abc"), size)[:size]
		if err := socket.Write(want); err != nil {
			t.Fatal(err)
		}
		body, err := socket.Next()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(body); err != nil || !bytes.Equal(got, want) || size > 0 && want[0] != 'a' {
			t.Fatalf("%d bytes came back as %d, with the error %v", size, len(got), err)
		}
	}
	_ = socket.Write([]byte("bye"))
	if _, err := socket.Next(); err == nil || !strings.Contains(err.Error(), "1008 as you wish") {
		t.Errorf("the close came as %v", err)
	}
}

func TestWebSocketRefusesAnUpgradeThatItDidNotAskFor(t *testing.T) {
	for header, want := range map[string]string{
		"Upgrade": "another protocol", "Sec-Websocket-Accept": "is wrong", "Sec-Websocket-Extensions": "not offered",
	} {
		_, err := dialHandler(t, func(w http.ResponseWriter, r *http.Request) {
			if conn, err := websocket.Accept(spoiler{w, header}, r, nil); err == nil {
				_ = conn.CloseNow()
			}
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with a spoilt %s, the error is %v", header, err)
		}
	}
}

// spoiler changes one header of the answer.
type spoiler struct {
	http.ResponseWriter
	header string
}

func (s spoiler) Unwrap() http.ResponseWriter { return s.ResponseWriter }

func (s spoiler) WriteHeader(status int) {
	s.Header().Set(s.header, "other")
	s.ResponseWriter.WriteHeader(status)
}

// recording is a connection that plays some bytes and then ends.
type recording struct {
	io.Reader
	io.WriteCloser
}

func TestMessageThatIsCutShortAnywhereIsAnError(t *testing.T) {
	const first, ping, last, goodbye = "\x02\x02ab", "\x89\x01p", "\x80\x02cd", "\x88\x02\x03\xe8"
	for _, stream := range []string{first + ping + last, first + goodbye} {
		for size := range len(stream) {
			_, closed := io.Pipe()
			_ = closed.Close()
			body, err := newWebSocket(recording{strings.NewReader(stream[:size]), closed}).Next()
			if err == nil {
				_, err = io.ReadAll(body)
			}
			if err == nil {
				t.Errorf("%q was taken for a whole message", stream[:size])
			}
		}
	}
}

func TestEachFrameHasAMaskOfItsOwn(t *testing.T) {
	sent, to := io.Pipe()
	defer sent.Close()
	socket, masks := newWebSocket(recording{WriteCloser: to}), map[[4]byte]bool{}
	for range 3 {
		go func() { _ = socket.Write([]byte("same")) }()
		header, err := ws.ReadHeader(sent)
		if err == nil {
			_, err = io.CopyN(io.Discard, sent, header.Length)
		}
		if err != nil {
			t.Fatal(err)
		}
		masks[header.Mask] = true
	}
	if len(masks) != 3 {
		t.Errorf("the masks were %v", masks)
	}
}
