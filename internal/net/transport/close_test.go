package transport

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/gobwas/ws"
)

func TestCloseDeliversTheBacklogToAClientThatKeepsWriting(t *testing.T) {
	eachDriver(t, Options{}, func(t *testing.T, r *rig) {
		client, p := r.dial()
		p.Send(pattern(0, 400_000))
		p.Close(4000, "first")
		p.Close(4001, "second")
		p.Send([]byte("too late"))
		client.write(final(ws.OpBinary, "dropped"))
		client.want(ws.OpBinary, pattern(0, 400_000))
		client.want(ws.OpClose, ws.NewCloseFrameBody(4000, "first"))
		if _, err := client.reader.ReadByte(); err != io.EOF {
			t.Fatalf("after the close frame came %v, want EOF", err)
		}
		for range 20 { // fails if the server has closed both ways
			client.write(final(ws.OpBinary, strings.Repeat("x", 10_000)))
		}
		client.write(closeFrame(4000, ""))
		p.wantClosed(nil)
		if len(p.messages) > 0 {
			t.Error("a message was received after Close")
		}
	})
}

func TestClientsCloseIsEchoed(t *testing.T) {
	eachDriver(t, Options{}, func(t *testing.T, r *rig) {
		for status, frame := range map[ws.StatusCode][]byte{
			0:    final(ws.OpClose, ""),
			1000: closeFrame(1000, "bye"),
			1013: closeFrame(1013, ""),
			4999: closeFrame(4999, ""),
		} {
			client, p := r.dial()
			client.write(final(ws.OpBinary, "last"), frame)
			client.wantClose(status)
			p.wantMessage("last")
			p.wantClosed(nil)
		}
	})
}

func TestClientThatClosesItsSideStillGetsTheBacklog(t *testing.T) {
	eachDriver(t, Options{}, func(t *testing.T, r *rig) {
		client, p := r.dial()
		p.Send(pattern(0, 400_000))
		client.write(closeFrame(1000, ""))
		must(t, client.Conn.(interface{ CloseWrite() error }).CloseWrite())
		client.want(ws.OpBinary, pattern(0, 400_000))
		client.wantClose(1000)
		p.wantClosed(nil)
	})
}

func TestCloseEndsAConnectionWhosePeerIsStalled(t *testing.T) {
	eachDriver(t, Options{MaxBacklog: 16 << 20}, func(t *testing.T, r *rig) {
		t.Parallel()
		_, p := r.dial()
		stall(p)
		p.Close(1000, "")
		p.wantClosed(nil)
	})
}

func TestVanishedClientIsNotAnOrderlyClose(t *testing.T) {
	eachDriver(t, Options{}, func(t *testing.T, r *rig) {
		client, p := r.dial()
		must(t, client.Close())
		p.wantClosed(io.ErrUnexpectedEOF)

		client, p = r.dial()
		tcp := innermost(client.Conn).(*net.TCPConn)
		must(t, tcp.SetLinger(0))
		must(t, tcp.Close())
		if await(t, p.closed) == nil {
			t.Error("a reset has no cause")
		}
	})
}

func TestSendAndCloseWorkInsideAcceptAndReceive(t *testing.T) {
	eachDriver(t, Options{}, func(t *testing.T, r *rig) {
		r.onAccept = func(p *peer) {
			p.Send([]byte("full"))
			p.Close(1013, "")
		}
		client, p := r.dial()
		client.want(ws.OpBinary, []byte("full"))
		client.wantClose(1013)
		p.wantClosed(nil)

		r.onAccept = func(p *peer) {
			p.onReceive = func(message []byte) {
				p.Send(message)
				p.Close(1006, "\xff") // neither may be sent
			}
		}
		client, p = r.dial()
		client.write(final(ws.OpBinary, "one"), final(ws.OpBinary, "two"))
		client.want(ws.OpBinary, []byte("one"))
		if reason := client.wantClose(1011); reason != "\ufffd" {
			t.Errorf("the reason is %q", reason)
		}
		p.wantClosed(nil)
	})
}

// Each new connection is likely to get the descriptor of an old one, which is still being used.
func TestCallsOnAClosedConnectionNeverReachAnother(t *testing.T) {
	eachDriver(t, Options{}, func(t *testing.T, r *rig) {
		var old []*peer
		for i := range 30 {
			client, p := r.dial()
			for _, o := range old {
				o.Send([]byte("stale"))
				o.Close(1000, "")
			}
			p.Send([]byte("fresh"))
			client.want(ws.OpBinary, []byte("fresh"))

			var wg sync.WaitGroup
			wg.Go(func() {
				for range 100 {
					p.Send([]byte("racing"))
				}
			})
			if i%2 == 0 {
				wg.Go(func() { p.Close(1000, "") })
			}
			if i%3 == 0 {
				_, _ = client.Write(closeFrame(1000, ""))
			}
			_ = client.Close()
			_ = await(t, p.closed)
			wg.Wait()
			old = append(old, p)
		}
	})
}
