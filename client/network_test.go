package client_test

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// network joins clients to a server by pipes, through relays that a test can break. It is the server's listener.
type network struct {
	arrivals chan net.Conn
	closed   chan struct{}
	closing  sync.Once
	refusing atomic.Bool // dials fail
	hanging  atomic.Bool // dials never end

	upRate, downRate atomic.Int64 // bytes a second, or 0 for no limit

	mu     sync.Mutex
	dials  []time.Time
	relays []*relay
}

func (n *network) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.dials = append(n.dials, time.Now())
	if n.refusing.Load() {
		return nil, errors.New("connection refused")
	}
	near, in := net.Pipe()
	out, far := net.Pipe()
	r := &relay{ends: [2]net.Conn{in, out}, gone: make(chan struct{})}
	n.relays = append(n.relays, r)
	if n.hanging.Load() {
		r.stall()
	}
	go r.carry(in, slowed{out, &n.upRate}, &r.dropUp)
	go r.carry(out, slowed{in, &n.downRate}, &r.dropDown)
	n.arrivals <- far
	return near, ctx.Err()
}

// last returns the newest connection's relay.
func (n *network) last() *relay {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.relays[len(n.relays)-1]
}

// takeDials returns the times of the dials since it was last called.
func (n *network) takeDials() (dials []time.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	dials, n.dials = n.dials, nil
	return dials
}

func (n *network) Accept() (net.Conn, error) {
	select {
	case conn := <-n.arrivals:
		return conn, nil
	case <-n.closed:
		return nil, net.ErrClosed
	}
}

func (n *network) Close() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.closing.Do(func() { close(n.closed) })
	for _, r := range n.relays {
		r.cut()
	}
	return nil
}

func (*network) Addr() net.Addr { return &net.UnixAddr{Name: "counter.test"} }

// relay is the middle of one connection.
type relay struct {
	ends             [2]net.Conn
	dropUp, dropDown atomic.Bool // what goes to the server, or to the client, vanishes; so does a close
	stalled          atomic.Pointer[chan struct{}]
	gone             chan struct{}
	cutting          sync.Once
}

func (r *relay) carry(from, to net.Conn, drop *atomic.Bool) {
	for buffer := make([]byte, 4096); ; {
		n, err := from.Read(buffer)
		if stalled := r.stalled.Load(); stalled != nil {
			select {
			case <-*stalled:
			case <-r.gone:
			}
		}
		if !drop.Load() {
			_, _ = to.Write(buffer[:n])
			if err != nil {
				r.cut()
			}
		}
		if err != nil {
			return
		}
	}
}

func (r *relay) cut() {
	r.cutting.Do(func() { close(r.gone) })
	_, _ = r.ends[0].Close(), r.ends[1].Close()
}

func (r *relay) blackHole() {
	r.dropUp.Store(true)
	r.dropDown.Store(true)
}

// stall blocks both ends' writes until resume is called.
func (r *relay) stall() (resume func()) {
	stalled := make(chan struct{})
	r.stalled.Store(&stalled)
	return func() { close(stalled) }
}

// slowed is a connection whose writes take as long as they would on a line of that rate.
type slowed struct {
	net.Conn
	rate *atomic.Int64
}

func (s slowed) Write(p []byte) (int, error) {
	if rate := s.rate.Load(); rate > 0 {
		time.Sleep(time.Duration(len(p)) * time.Second / time.Duration(rate))
	}
	return s.Conn.Write(p)
}
