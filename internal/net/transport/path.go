package transport

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// Path is a WebTransport session that carries only datagrams, for a client whose stream is a
// WebSocket. Its methods never block and are safe from any goroutine.
type Path struct {
	datagrams *datagramSender
	open      context.Context
	close     context.CancelFunc
}

// PathReceiver is told what happens on a Path. Its methods are like those of a DatagramReceiver.
type PathReceiver interface {
	ReceiveDatagram(message []byte)
	Closed(cause error)
}

// IsWebTransport reports whether a request came to an Endpoint.
func IsWebTransport(r *http.Request) bool { return r.Context().Value(pendingConnKey{}) != nil }

// OpenPath turns a request that came to an Endpoint into a Path. The client opens a stream to say
// that it is ready for datagrams, and nothing is read from that. Then OpenPath calls accept, which
// comes before any call of the receiver. The Path ends with its Endpoint at the latest.
//
// If OpenPath returns an error, it has answered the request and has not called accept.
func OpenPath(w http.ResponseWriter, r *http.Request, accept func(*Path) PathReceiver) error {
	a := r.Context().Value(pendingConnKey{}).(*pendingConn)
	web, _, err := a.upgrade(w, r)
	if err != nil {
		return err
	}
	p := &Path{datagrams: newDatagramSender(a.conn, web)}
	p.open, p.close = context.WithCancel(context.Background())
	receiver := accept(p)
	a.endpoint.serving.Go(p.datagrams.run)
	a.endpoint.serving.Go(func() {
		defer p.close()
		receiver.Closed(p.read(receiver))
		_ = a.conn.CloseWithError(noError, "")
	})
	return nil
}

// read delivers datagrams until the path ends, and returns the cause for Closed.
func (p *Path) read(to PathReceiver) error {
	limits := newBudget(0)
	for {
		datagram, err := p.datagrams.web.ReceiveDatagram(p.open)
		if errors.Is(err, context.Canceled) || isOrderlyClose(err) {
			return nil
		}
		if err != nil {
			return err
		}
		now := time.Now()
		v := limits.spendDatagram(now, len(datagram))
		if v == nil && len(datagram) == 0 {
			v = limits.spendIdleFrame(now)
		}
		if v != nil {
			return v
		}
		if len(datagram) > 0 {
			to.ReceiveDatagram(datagram)
		}
	}
}

// SendDatagram is like that of a DatagramConn.
func (p *Path) SendDatagram(message []byte) { p.datagrams.send(message) }

// PacketsLost returns how many of the packets that were sent QUIC has found to be lost.
func (p *Path) PacketsLost() uint64 { return p.datagrams.quic.ConnectionStats().PacketsLost }

// Close ends the path. Datagrams that have not left are dropped.
func (p *Path) Close() { p.close() }
