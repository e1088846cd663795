package transport

import (
	"context"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gobwas/ws"
)

// pipeListener is a net.Listener whose connections are put in by the test.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if c, ok := <-l; ok {
		return c, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error {
	close(l)
	return nil
}

func (pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "pipe"} }

// overPipe runs test with a fake clock, on one connection to an http.Server that has short time-outs.
func overPipe(t *testing.T, test func(*testing.T, *Server, *raw, *peer)) {
	synctest.Test(t, func(t *testing.T) {
		s, listener, peers := NewServer(Options{}), make(pipeListener), make(chan *peer, 1)
		web := &http.Server{ReadTimeout: time.Second, WriteTimeout: time.Second}
		web.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_ = s.Upgrade(w, r, func(c Conn) Receiver {
				p := newPeer(t, c)
				peers <- p
				return p
			})
		})
		go func() { _ = web.Serve(listener) }()
		defer func() { must(t, web.Close()) }()
		defer s.Shutdown(expired())

		near, far := net.Pipe()
		listener <- far
		test(t, s, upgradeRaw(t, near, nil), await(t, peers))
	})
}

func TestCloseHandshakeNeedsNoHalfClose(t *testing.T) {
	overPipe(t, func(t *testing.T, _ *Server, client *raw, p *peer) {
		start := time.Now()
		p.Close(1000, "")
		client.want(ws.OpClose, ws.NewCloseFrameBody(1000, ""))
		client.write(closeFrame(1000, ""))
		p.wantClosed(nil)
		wantElapsed(t, start, 0)
	})
}

func TestCloseWaitsTwoSecondsForASilentPeer(t *testing.T) {
	overPipe(t, func(t *testing.T, _ *Server, _ *raw, p *peer) {
		start := time.Now()
		p.Close(1000, "")
		p.wantClosed(nil)
		wantElapsed(t, start, 2*time.Second)
	})
}

func TestShutdownCutsWhenItsContextEnds(t *testing.T) {
	overPipe(t, func(t *testing.T, s *Server, _ *raw, p *peer) {
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		s.Shutdown(ctx)
		p.wantClosed(nil)
		wantElapsed(t, start, time.Second)
	})
}

func TestSteadyPingsOutliveTheBurstAndTheHTTPTimeouts(t *testing.T) {
	overPipe(t, func(_ *testing.T, _ *Server, client *raw, _ *peer) {
		tick := time.NewTicker(time.Second / idleFrameRate)
		defer tick.Stop()
		for range 2 * burstSeconds * idleFrameRate {
			<-tick.C
			client.write(final(ws.OpPing, "x"))
			client.want(ws.OpPong, []byte("x"))
		}
	})
}

func wantElapsed(t *testing.T, start time.Time, want time.Duration) {
	t.Helper()
	if got := time.Since(start); got != want {
		t.Errorf("took %v on the fake clock, want %v", got, want)
	}
}
