package transport

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/gobwas/ws"
	gorilla "github.com/gorilla/websocket"
)

func TestShutdownSaysGoodbyeAndThenRefuses(t *testing.T) {
	eachDriver(t, Options{}, func(t *testing.T, r *rig) {
		client, p := r.dial()
		var wg sync.WaitGroup
		wg.Go(func() { r.Shutdown(context.Background()) })
		client.wantClose(ws.StatusGoingAway)
		wg.Wait()
		if len(p.closed) != 1 {
			t.Error("Shutdown returned before Closed was called")
		}
		wantStatus(t, r.web, http.StatusServiceUnavailable)
	})
}

func TestShutdownReachesAConnectionThatIsBeingAccepted(t *testing.T) {
	eachDriver(t, Options{}, func(t *testing.T, r *rig) {
		done := make(chan struct{})
		r.onAccept = func(p *peer) {
			go func() {
				r.Shutdown(expired())
				close(done)
			}()
			until(t, "the connection is closing", p.Conn.(*conn).closing.Load)
		}
		_, p := r.dial()
		await(t, done)
		p.wantClosed(nil)
	})
}

func TestPanicInAcceptReleasesTheSocket(t *testing.T) {
	eachDriver(t, Options{}, func(t *testing.T, r *rig) {
		r.onAccept = func(p *peer) {
			r.peers <- p
			panic(http.ErrAbortHandler)
		}
		client, _ := r.dial()
		if _, err := client.reader.ReadByte(); err != io.EOF {
			t.Errorf("read %v, want EOF", err)
		}
	})
}

func TestPlainRequestIsRefused(t *testing.T) {
	eachDriver(t, Options{}, func(t *testing.T, r *rig) { wantStatus(t, r.web, http.StatusBadRequest) })
}

type opaqueWriter struct{ http.ResponseWriter }

type politeWriter struct{ http.ResponseWriter }

func (w politeWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// behind serves upgrades through middleware, and returns a channel of their results.
func behind(t *testing.T, wrap func(http.ResponseWriter) http.ResponseWriter) (*httptest.Server, <-chan error) {
	s, results := NewServer(Options{}), make(chan error, 1)
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		results <- s.Upgrade(wrap(w), r, func(c Conn) Receiver { return newPeer(t, c) })
	}))
	t.Cleanup(func() {
		s.Shutdown(expired())
		web.Close()
	})
	return web, results
}

func TestUpgradeUnwrapsMiddleware(t *testing.T) {
	web, results := behind(t, func(w http.ResponseWriter) http.ResponseWriter { return politeWriter{w} })
	web.Start()
	client, _, err := gorilla.DefaultDialer.Dial("ws://"+web.Listener.Addr().String(), nil)
	must(t, err)
	must(t, await(t, results))
	must(t, client.Close())
}

func TestOpaqueMiddlewareIsNamedWithTheFix(t *testing.T) {
	web, results := behind(t, func(w http.ResponseWriter) http.ResponseWriter { return opaqueWriter{w} })
	web.Start()
	wantStatus(t, web, http.StatusInternalServerError)
	if text := await(t, results).Error(); !strings.Contains(text, "opaqueWriter") || !strings.Contains(text, "Unwrap") {
		t.Errorf("the error is %q", text)
	}
}

func TestHTTP2IsRefusedWithTheFix(t *testing.T) {
	web, results := behind(t, func(w http.ResponseWriter) http.ResponseWriter { return w })
	web.EnableHTTP2 = true
	web.StartTLS()
	wantStatus(t, web, http.StatusHTTPVersionNotSupported)
	if text := await(t, results).Error(); !strings.Contains(text, "HTTP/1.1") {
		t.Errorf("the error is %q", text)
	}
}

func wantStatus(t *testing.T, web *httptest.Server, status int) {
	t.Helper()
	response, err := web.Client().Get(web.URL)
	must(t, err)
	must(t, response.Body.Close())
	if response.StatusCode != status {
		t.Errorf("answered with %s, want %d", response.Status, status)
	}
}
