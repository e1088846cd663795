package cli

import (
	"bufio"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// watched is the server's end of a connection.
type watched struct {
	net.Conn
	closed atomic.Bool
}

func (w *watched) Close() error {
	w.closed.Store(true)
	if w.Conn == nil {
		return nil
	}
	return w.Conn.Close()
}

type oneConn struct {
	net.Listener
	conn net.Conn
}

func (l *oneConn) Accept() (conn net.Conn, err error) {
	conn, l.conn = l.conn, nil
	if conn == nil {
		err = net.ErrClosed
	}
	return conn, err
}

func (*oneConn) Close() error { return nil }

// sendTo starts a request to a server that takes five minutes over /slow, unless it is cancelled.
func sendTo(request string) (answer *bufio.Reader, server *watched) {
	near, amount := net.Pipe()
	server = &watched{Conn: amount}
	_ = newWebServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			select {
			case <-time.After(5 * time.Minute):
			case <-r.Context().Done():
				w.WriteHeader(http.StatusGone)
			}
		}
	}), slog.New(slog.DiscardHandler)).Serve(&oneConn{conn: server})
	go func() { _, _ = io.WriteString(near, request) }()
	return bufio.NewReader(near), server
}

func TestNoRequestHoldsItsConnectionForEver(t *testing.T) {
	const get = "GET / HTTP/1.1\r\nHost: a\r\n"
	for _, c := range []struct {
		what, request string
		reads         bool
		lasts         time.Duration
	}{
		{"headers that never end", get, true, 10 * time.Second},
		{"a body that never comes", get + "Content-Length: 9\r\n\r\n", true, 30 * time.Second},
		{"no second request", get + "\r\n", true, 620 * time.Second}, // Google Cloud's load balancers keep one for 600 s.
		{"an answer that is never read", get + "\r\n", false, 10 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			answer, server := sendTo(c.request)
			if c.reads {
				go func() { _, _ = answer.WriteTo(io.Discard) }()
			}
			time.Sleep(c.lasts - time.Second)
			early := server.closed.Load()
			time.Sleep(2 * time.Second)
			if early || !server.closed.Load() {
				t.Errorf("with %s, the connection did not last %v", c.what, c.lasts)
			}
			_ = server.Close()
		})
	}
}

func TestLongHeadersAndSlowAnswersPassUpToTheirLimits(t *testing.T) {
	for _, c := range []struct {
		path    string
		padding int
		want    string
	}{{"/slow", 0, "200"}, {"/", 64<<10 - 50, "200"}, {"/", 1 << 20, "431"}} {
		synctest.Test(t, func(t *testing.T) {
			answer, _ := sendTo("GET " + c.path + " HTTP/1.1\r\nHost: a\r\nA: " + strings.Repeat("a", c.padding) + "\r\n\r\n")
			if text, err := io.ReadAll(answer); !strings.HasPrefix(string(text), "HTTP/1.1 "+c.want) {
				t.Errorf("%+v: got %.40q, %v", c, text, err)
			}
		})
	}
}

func TestConnectionThatHasWaitedLongestMakesRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		note, conns := newWebServer(nil, slog.Default()).ConnState, make([]watched, 16_384+4)
		for i := range conns {
			note(&conns[i], http.StateNew)
			if i == 2 {
				note(&conns[0], http.StateActive)
				note(&conns[1], http.StateHijacked)
			}
		}
		note(&conns[0], http.StateIdle)
		synctest.Wait()
		for i := range conns {
			if closed := conns[i].closed.Load(); closed != (2 <= i && i <= 4) {
				t.Fatalf("connection %d: closed is %t", i, closed)
			}
		}
	})
}
