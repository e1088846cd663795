package transport

import (
	"crypto/tls"
	"errors"
	"net"
	"runtime"
	"sync"
)

const (
	procsPerLoop = 2 // Loops mostly read, which is the smaller part of the work.
	maxLoops     = 32
)

// poller spreads sockets over a few epoll loops, and starts each loop when it is first needed.
type poller struct {
	batchers batchers

	mu    sync.Mutex
	loops []*loop
	turn  int // The index of the loop that got the last socket.
}

// adopt moves a socket from Go's poller to one of the loops, and closes it. After an error, the
// socket can still be used.
func (p *poller) adopt(c *conn, socket net.Conn) (driver, error) {
	tcp := pollable(socket)
	if tcp == nil {
		return nil, errors.ErrUnsupported
	}
	l, err := p.next()
	if err != nil {
		return nil, err
	}
	fd, err := detach(tcp)
	if err != nil {
		return nil, err
	}
	d := &epollDriver{conn: c, loop: l, fd: fd}
	if secure, ok := socket.(*tls.Conn); ok {
		d.tls = newPolledTLS(secure, &c.budget, d.writeRecord)
	}
	return d, nil
}

func (p *poller) next() (*loop, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.loops) < min(max(runtime.GOMAXPROCS(0)/procsPerLoop, 1), maxLoops) {
		l, err := startLoop()
		if err != nil {
			return nil, err
		}
		p.loops = append(p.loops, l)
	}
	p.turn = (p.turn + 1) % len(p.loops)
	return p.loops[p.turn], nil
}

// stop ends the loops, which must have no sockets left.
func (p *poller) stop() {
	p.batchers.stop()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.loops {
		l.stop()
	}
	p.loops = nil
}
