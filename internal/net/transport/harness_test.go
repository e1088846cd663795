package transport

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// patience only turns a hang into a failure.
const patience = 20 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a Server behind a real HTTP server on loopback.
type rig struct {
	*Server
	t        testing.TB
	web      *httptest.Server
	onAccept func(*peer) // set before dialling
	peers    chan *peer
}

// eachDriver runs test on the epoll driver, on that in a burst that never ends, and on the portable
// one, each without TLS and with it.
func eachDriver(t *testing.T, options Options, test func(*testing.T, *rig)) {
	for _, name := range []string{"epoll", "batched", "portable", "epoll+tls", "batched+tls", "portable+tls"} {
		t.Run(name, func(t *testing.T) { test(t, newRig(t, name, options)) })
	}
}

func newRig(t testing.TB, driver string, options Options) *rig {
	driver, secure := strings.CutSuffix(driver, "+tls")
	epoll := driver == "epoll" || driver == "batched"
	if epoll && runtime.GOOS != "linux" {
		t.Skip("the epoll driver needs Linux")
	}
	ownListener := secure && (epoll || options.Portable)
	// A plain tls.Conn gets the portable driver by itself.
	options.Portable = !epoll && (!secure || ownListener)
	r := &rig{Server: NewServer(options), t: t, peers: make(chan *peer, 1024)}
	r.web = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_ = r.Upgrade(w, request, func(c Conn) Receiver {
			if _, got := c.(*conn).driver.(*portableDriver); got == epoll {
				t.Errorf("a %s connection has a %T", driver, c.(*conn).driver)
			}
			p := newPeer(t, c)
			if r.onAccept != nil {
				r.onAccept(p)
			}
			r.peers <- p
			return p
		})
	}))
	if driver == "batched" {
		r.BeginBurst()
	}
	if ownListener {
		r.web.Listener = tlsListener{r.web.Listener}
	}
	if secure {
		r.web.StartTLS()
	} else {
		r.web.Start()
	}
	t.Cleanup(r.stop)
	return r
}

func (r *rig) stop() {
	r.Shutdown(expired())
	r.web.Close()
}

func (r *rig) url() string { return "ws" + strings.TrimPrefix(r.web.URL, "http") }

func (r *rig) accepted() *peer { return await(r.t, r.peers) }

func (r *rig) echo() { r.onAccept = func(p *peer) { p.onReceive = p.Send } }

// peer is the server's end of a connection. It holds the Server to the Receiver's contract.
type peer struct {
	Conn
	t         testing.TB
	onReceive func([]byte) // takes the place of messages
	messages  chan []byte
	closed    chan error
	busy      atomic.Bool // in a call, or closed
}

func newPeer(t testing.TB, c Conn) *peer {
	return &peer{Conn: c, t: t, messages: make(chan []byte, 64), closed: make(chan error, 2)}
}

func (p *peer) Receive(message []byte) {
	if p.busy.Swap(true) {
		p.t.Error("Receive was called during another call or after Closed")
	}
	defer p.busy.Store(false)
	if p.onReceive != nil {
		p.onReceive(message)
	} else {
		p.messages <- bytes.Clone(message)
	}
}

func (p *peer) Closed(cause error) {
	if p.busy.Swap(true) {
		p.t.Error("Closed was called twice or during Receive")
	}
	p.closed <- cause
}

func (p *peer) wantMessage(want string) {
	p.t.Helper()
	if got := await(p.t, p.messages); string(got) != want {
		p.t.Fatalf("received %.40q, want %.40q", got, want)
	}
}

func (p *peer) wantClosed(want error) {
	p.t.Helper()
	if got := await(p.t, p.closed); !errors.Is(got, want) {
		p.t.Fatalf("closed by %v, want %v", got, want)
	}
}

func await[T any](t testing.TB, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		t.Fatal("timed out")
		panic("unreachable")
	}
}

// until waits for a condition that nothing signals.
func until(t testing.TB, what string, condition func() bool) {
	t.Helper()
	tick := time.NewTicker(time.Millisecond)
	defer tick.Stop()
	for deadline := time.Now().Add(patience); !condition(); <-tick.C {
		if time.Now().After(deadline) {
			t.Fatalf("timed out until %s", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expired() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// pattern returns bytes in which a shift or a swap shows.
func pattern(seed, size int) []byte {
	b := make([]byte, size)
	for i := range b {
		b[i] = byte(seed + i + i/251)
	}
	return b
}
