package transport

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"net"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/webtransport-go"

	"github.com/orrery/orrery/internal/net/linksim"
)

// cable is one end of a UDP path in memory.
type cable struct {
	net.PacketConn
	in, out chan []byte
	closed  chan struct{}
}

func (c cable) WriteTo(b []byte, _ net.Addr) (int, error) {
	select {
	case c.out <- bytes.Clone(b):
	default:
	}
	return len(b), nil
}

func (c cable) ReadFrom(b []byte) (int, net.Addr, error) {
	select {
	case packet := <-c.in:
		return copy(b, packet), &net.UDPAddr{}, nil
	case <-c.closed:
		return 0, nil, net.ErrClosed
	}
}

func (c cable) LocalAddr() net.Addr { return &net.UDPAddr{} }
func (c cable) Close() error        { close(c.closed); return nil }

// ages sends a frame of some datagrams 30 times a second over a bad link, and returns how old each was when it came.
func ages(t *testing.T, frames, datagrams, size int) (ages []time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		up, down := make(chan []byte, 256), make(chan []byte, 256)
		s, peers := NewServer(Options{}), make(chan *peer, 1)
		bad := &linksim.Network{RoundTrip: 150 * time.Millisecond, Loss: 0.05}
		_, err := s.Listen(bad.PacketConn(cable{in: up, out: down, closed: make(chan struct{})}), nil, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_ = s.Upgrade(w, r, func(c Conn) Receiver {
				p := newPeer(t, c)
				peers <- p
				return p
			})
		}))
		must(t, err)
		socket := new(linksim.Network).PacketConn(cable{in: down, out: up, closed: make(chan struct{})})
		defer func() {
			s.Shutdown(expired())
			_ = socket.Close()
			time.Sleep(time.Minute)
		}()
		_, web, err := (&webtransport.Transport{
			TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
			DialAddr: func(ctx context.Context, _ string, secure *tls.Config, config *quic.Config) (*quic.Conn, error) {
				return quic.Dial(ctx, socket, &net.UDPAddr{}, secure, config)
			},
		}).Dial(t.Context(), "https://test/", nil)
		must(t, err)
		stream, err := web.OpenStream()
		must(t, err)
		_, _ = stream.Write(framed(""))
		conn, began := await(t, peers).Conn.(DatagramConn), time.Now()
		go func() {
			for range frames {
				for range datagrams {
					conn.SendDatagram(binary.BigEndian.AppendUint64(make([]byte, size-8), uint64(time.Since(began))))
				}
				time.Sleep(time.Second / 30)
			}
			conn.Close(1000, "")
		}()
		for {
			datagram, err := web.ReceiveDatagram(t.Context())
			if err != nil {
				return
			}
			ages = append(ages, time.Since(began)-time.Duration(binary.BigEndian.Uint64(datagram[size-8:])))
		}
	})
	slices.Sort(ages)
	return ages
}

func TestUsualFramesAreNotHeldBackOnABadLink(t *testing.T) {
	if got := ages(t, 900, 1, 200); len(got) < 830 || got[len(got)*95/100] > 80*time.Millisecond {
		t.Errorf("%d of 900 came, 95%% of them within %v", len(got), got[len(got)*95/100])
	}
}

func TestFramesThatThePathCannotCarryAreDroppedAndNotQueued(t *testing.T) {
	got := ages(t, 900, 4, MaxDatagram)
	if len(got) < 800 || got[len(got)*95/100] > 300*time.Millisecond {
		t.Errorf("%d came, 95%% of them within %v", len(got), got[len(got)*95/100])
	}
}
