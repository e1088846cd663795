package transport

import (
	"net"
	"time"

	"github.com/gobwas/ws"
)

const (
	portableRead  = 2 << 10  // The size of each connection's read buffer.
	portableWrite = 16 << 10 // The most bytes in one write, so that the backlog falls as the peer reads.
)

// portableDriver is the driver for any net.Conn. One goroutine reads and another writes.
type portableDriver struct {
	*conn
	socket  net.Conn
	woken   chan struct{} // Signals the writer.
	stopped chan struct{} // Closed once the socket is closed.
	written chan struct{} // Closed once the writer has returned, which is after stopped.
}

func newPortableDriver(c *conn, socket net.Conn) *portableDriver {
	return &portableDriver{
		conn:    c,
		socket:  socket,
		woken:   make(chan struct{}, 1),
		stopped: make(chan struct{}),
		written: make(chan struct{}),
	}
}

func (p *portableDriver) start() {
	go p.write()
	go func() {
		p.read()
		<-p.written
		p.finish()
	}()
}

// writeFrame only queues the frame, because any write to a net.Conn may block.
func (p *portableDriver) writeFrame(op ws.OpCode, payload []byte) {
	var space [ws.MaxHeaderSize]byte
	p.waiting.push(appendHeader(space[:0], op, len(payload)))
	p.waiting.push(payload)
	p.wake()
}

func (p *portableDriver) wake() { signal(p.woken) }

// abort closes the socket on a new goroutine. Closing may block, and the reader and the writer may
// both be blocked until it is done.
func (p *portableDriver) abort() {
	go func() {
		// Close the socket under TLS first, or TLS would wait for a stalled peer to take its
		// closing alert.
		if _, layered := p.socket.(layer); layered {
			_ = innermost(p.socket).Close()
		}
		_ = p.socket.Close()
		close(p.stopped)
	}()
}

func (p *portableDriver) read() {
	buf := make([]byte, portableRead)
	below := socketBelow(p.socket)
	if below != nil {
		below.chargeTo(&p.budget)
	}
	for {
		n, err := p.socket.Read(buf)
		if below != nil && n > 0 {
			below.noteData()
		}
		p.handleInput(buf[:n])
		if err != nil {
			p.endInput(err)
			return
		}
		time.Sleep(p.pauseAfter(n, time.Now()))
	}
}

func (p *portableDriver) write() {
	defer close(p.written)
	for {
		select {
		case <-p.woken:
			p.flush()
		case <-p.stopped:
			return
		}
	}
}

func (p *portableDriver) flush() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.hasOutput() {
		chunk := p.waiting.bytes()
		chunk = chunk[:min(len(chunk), portableWrite)]

		p.mu.Unlock()
		var err error
		if len(chunk) > 0 {
			_, err = p.socket.Write(chunk)
		} else if half, ok := p.socket.(interface{ CloseWrite() error }); ok {
			err = half.CloseWrite()
		}
		p.mu.Lock()

		if err != nil || len(chunk) == 0 {
			p.endOutputLocked(err)
		} else if !p.ended {
			p.waiting.pop(len(chunk))
		}
	}
}
