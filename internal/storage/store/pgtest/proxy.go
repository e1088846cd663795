package pgtest

import (
	"bytes"
	"context"
	"net"
	"strings"
	"sync"
	"testing"
)

// Proxy relays connections to a server, and can delay or break them.
type Proxy struct {
	// URL leads to the database through it.
	URL string

	mu      sync.Mutex
	changed sync.Cond
	cut     bool
	closed  bool
	// generation goes up with each Forget. Connections of an earlier generation stay cut.
	generation int
	trap       *trap
}

// trap is a fault that waits for a client to send something.
type trap struct {
	text      []byte
	stall     bool
	triggered chan struct{}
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
func (p *Proxy) Forget() {
	p.set(func() {
		p.cut = false
		p.generation++
	})
}

// LoseAnswer lets the next request that holds text through, and breaks the client's connection when
// the answer comes. The channel is closed then.
func (p *Proxy) LoseAnswer(text string) <-chan struct{} { return p.setTrap(text, false) }

// Stall waits for the next request that contains text. It forwards all but the last message, which
// would commit the request, and then calls Cut and closes the returned channel. To the server, the
// client has frozen with its locks held.
func (p *Proxy) Stall(text string) <-chan struct{} { return p.setTrap(text, true) }

func (p *Proxy) setTrap(text string, stall bool) <-chan struct{} {
	newTrap := &trap{[]byte(text), stall, make(chan struct{})}
	p.set(func() { p.trap = newTrap })
	return newTrap.triggered
}

// syncMessage ends a request, and commits its statements.
var syncMessage = []byte{'S', 0, 0, 0, 4}

// takeTrap returns the trap that a request sets off, or nil.
func (p *Proxy) takeTrap(request []byte) (triggered *trap) {
	p.set(func() {
		if p.trap != nil && bytes.Contains(request, p.trap.text) && bytes.HasSuffix(request, syncMessage) {
			triggered = p.trap
			p.trap = nil
		}
	})
	return triggered
}

// forward writes data once the connection is no longer cut.
func (p *Proxy) forward(generation int, to net.Conn, data []byte) {
	p.mu.Lock()
	for (p.cut || generation < p.generation) && !p.closed {
		p.changed.Wait()
	}
	p.mu.Unlock()
	_, _ = to.Write(data)
}

func (p *Proxy) relay(ctx context.Context, client net.Conn, addr string) {
	defer client.Close()
	var generation int
	p.set(func() { generation = p.generation })
	server, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return
	}
	defer context.AfterFunc(ctx, func() { _, _ = client.Close(), server.Close() })()
	loseAnswer := make(chan *trap, 1)
	var answers sync.WaitGroup
	defer answers.Wait()
	answers.Go(func() {
		p.pump(generation, server, client, func(answer []byte) bool {
			if len(loseAnswer) > 0 {
				close((<-loseAnswer).triggered)
				return false
			}
			p.forward(generation, client, answer)
			return true
		})
	})
	var whole []byte // A long request comes in several reads.
	p.pump(generation, client, server, func(request []byte) bool {
		whole = append(whole, request...)
		triggered := p.takeTrap(whole)
		if bytes.HasSuffix(whole, syncMessage) {
			whole = whole[:0]
		}
		if triggered != nil && triggered.stall {
			p.forward(generation, server, bytes.TrimSuffix(request, syncMessage))
			p.Cut()
			close(triggered.triggered)
			request = syncMessage
		} else if triggered != nil {
			loseAnswer <- triggered
		}
		p.forward(generation, server, request)
		return true
	})
}

// pump gives handle what one side sends, until that side closes or handle returns false. It then
// closes the other side.
func (p *Proxy) pump(generation int, from, to net.Conn, handle func([]byte) bool) {
	defer to.Close()
	defer p.forward(generation, to, nil)
	buffer := make([]byte, 1<<20)
	for {
		if n, err := from.Read(buffer); err != nil || !handle(buffer[:n]) {
			return
		}
	}
}
