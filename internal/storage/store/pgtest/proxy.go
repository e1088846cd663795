package pgtest

import (
	"bytes"
	"context"
	"net"
	"strings"
	"sync"
	"testing"
)

// Proxy is a way to a server that can go wrong.
type Proxy struct {
	// URL leads to the database through it.
	URL string

	mu      sync.Mutex
	changed sync.Cond
	cut     bool
	closed  bool
	era     int // connections of an earlier one stay cut
	trap    *trap
}

// trap is a fault that waits for a client to send something.
type trap struct {
	text   []byte
	stall  bool
	sprung chan struct{}
}

// Proxy stands in front of one of the server's databases until the test ends.
func (s *Server) Proxy(t testing.TB, url string) *Proxy {
	listener := listen(t)
	p := &Proxy{URL: strings.Replace(url, s.Addr, listener.Addr().String(), 1)}
	p.changed.L = &p.mu
	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	t.Cleanup(func() {
		cancel()
		_ = listener.Close()
		p.set(func() { p.closed = true })
		group.Wait()
	})
	group.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			group.Go(func() { p.relay(ctx, client, s.Addr) })
		}
	})
	return p
}

func (p *Proxy) set(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.Broadcast()
}

// Cut holds back all that either side sends, and tells neither.
func (p *Proxy) Cut() { p.set(func() { p.cut = true }) }

// Mend lets through what was held back.
func (p *Proxy) Mend() { p.set(func() { p.cut = false }) }

// Forget is Mend for new connections only, as when a firewall has lost its tables.
func (p *Proxy) Forget() { p.set(func() { p.cut, p.era = false, p.era+1 }) }

// LoseAnswer lets the next request that holds text through, and breaks the client's connection when the answer comes.
// The channel is closed then.
func (p *Proxy) LoseAnswer(text string) <-chan struct{} { return p.lay(text, false) }

// Stall lets the next request that holds text through but for its last message, which would commit it, and then cuts.
// To the server, the client has frozen with its locks held. The channel is closed then.
func (p *Proxy) Stall(text string) <-chan struct{} { return p.lay(text, true) }

func (p *Proxy) lay(text string, stall bool) <-chan struct{} {
	laid := &trap{[]byte(text), stall, make(chan struct{})}
	p.set(func() { p.trap = laid })
	return laid.sprung
}

// syncMessage ends a request, and commits its statements.
var syncMessage = []byte{'S', 0, 0, 0, 4}

// spring returns the trap that a request sets off, or nil.
func (p *Proxy) spring(request []byte) (sprung *trap) {
	p.set(func() {
		if p.trap != nil && bytes.Contains(request, p.trap.text) && bytes.HasSuffix(request, syncMessage) {
			sprung, p.trap = p.trap, nil
		}
	})
	return sprung
}

func (p *Proxy) pass(era int, to net.Conn, data []byte) {
	p.mu.Lock()
	for (p.cut || era < p.era) && !p.closed {
		p.changed.Wait()
	}
	p.mu.Unlock()
	_, _ = to.Write(data)
}

func (p *Proxy) relay(ctx context.Context, client net.Conn, addr string) {
	defer client.Close()
	var era int
	p.set(func() { era = p.era })
	server, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return
	}
	defer context.AfterFunc(ctx, func() { _, _ = client.Close(), server.Close() })()
	losing := make(chan *trap, 1)
	var answers sync.WaitGroup
	defer answers.Wait()
	answers.Go(func() {
		p.pump(era, server, client, func(answer []byte) bool {
			if len(losing) > 0 {
				close((<-losing).sprung)
				return false
			}
			p.pass(era, client, answer)
			return true
		})
	})
	p.pump(era, client, server, func(request []byte) bool {
		if sprung := p.spring(request); sprung != nil && sprung.stall {
			p.pass(era, server, bytes.TrimSuffix(request, syncMessage))
			p.Cut()
			close(sprung.sprung)
			request = syncMessage
		} else if sprung != nil {
			losing <- sprung
		}
		p.pass(era, server, request)
		return true
	})
}

// pump hands on what one side sends, and then its end.
func (p *Proxy) pump(era int, from, to net.Conn, handOn func([]byte) bool) {
	defer to.Close()
	defer p.pass(era, to, nil)
	for buffer := make([]byte, 1<<20); ; {
		if n, err := from.Read(buffer); err != nil || !handOn(buffer[:n]) {
			return
		}
	}
}
