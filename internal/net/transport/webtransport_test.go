package transport

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"
	"github.com/quic-go/webtransport-go"
)

// sessionRig is a rig whose Server also has an Endpoint on loopback.
type sessionRig struct {
	*rig
	endpoint *Endpoint
	udp      *valve
	client   webtransport.Transport
}

// valve is a socket that can be made deaf.
type valve struct {
	net.PacketConn
	shut atomic.Bool
}

func (v *valve) ReadFrom(b []byte) (n int, from net.Addr, err error) {
	for n, from, err = v.PacketConn.ReadFrom(b); err == nil && v.shut.Load(); {
		n, from, err = v.PacketConn.ReadFrom(b)
	}
	return n, from, err
}

func (*valve) SetReadBuffer(int) error  { return nil }
func (*valve) SetWriteBuffer(int) error { return nil }

func newSessionRig(t testing.TB, options Options) *sessionRig {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	r := &sessionRig{rig: newRig(t, "portable", options), udp: &valve{PacketConn: socket}}
	r.endpoint, err = r.Listen(r.udp, nil, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_ = r.Upgrade(w, request, func(c Conn) Receiver {
			p := newPeer(t, c)
			if r.onAccept != nil {
				r.onAccept(p)
			}
			r.peers <- p
			return p
		})
	}))
	must(t, err)
	return r
}

func (p *peer) ReceiveDatagram(message []byte) { p.Receive(append([]byte("datagram "), message...)) }

// rawSession is a client that writes whatever bytes it is told to, and reads only when it is told to.
type rawSession struct {
	t      testing.TB
	conn   *quic.Conn
	client *webtransport.ClientConn
	web    *webtransport.Session
	stream *webtransport.Stream
}

func (r *sessionRig) connect() *rawSession {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := quic.DialAddr(ctx, r.endpoint.Addr().String(), &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h3"}}, &quic.Config{
		EnableDatagrams: true, EnableStreamResetPartialDelivery: true, RequireStreamCreditRelease: true,
		InitialStreamReceiveWindow: 64 << 10, MaxStreamReceiveWindow: 64 << 10,
	})
	must(r.t, err)
	c := &rawSession{t: r.t, conn: conn}
	r.t.Cleanup(c.hangUp)
	c.client, err = r.client.NewClientConn(conn)
	must(r.t, err)
	_, c.web, err = c.client.Dial(ctx, "https://test/", nil)
	must(r.t, err)
	return c
}

func (r *sessionRig) open() (*rawSession, *peer) {
	c := r.connect()
	var err error
	c.stream, err = c.web.OpenStream()
	must(r.t, err)
	must(r.t, c.stream.SetDeadline(time.Now().Add(patience)))
	c.write(framed(""))
	return c, r.accepted()
}

func framed(message string) []byte {
	return append(binary.AppendUvarint(nil, uint64(len(message))), message...)
}

func (c *rawSession) write(pieces ...[]byte) {
	c.t.Helper()
	_, err := c.stream.Write(slices.Concat(pieces...))
	must(c.t, err)
}

func (c *rawSession) read() ([]byte, error) {
	size, err := binary.ReadUvarint(quicvarint.NewReader(c.stream))
	if err != nil {
		return nil, err
	}
	message := make([]byte, size)
	_, err = io.ReadFull(c.stream, message)
	return message, err
}

func (c *rawSession) readPastBeats() (message []byte, err error) {
	for len(message) == 0 && err == nil {
		message, err = c.read()
	}
	return message, err
}

func (c *rawSession) want(message []byte) {
	c.t.Helper()
	if got, err := c.readPastBeats(); err != nil || !bytes.Equal(got, message) {
		c.t.Fatalf("read %.40q and %v, want %.40q", got, err, message)
	}
}

// wantEnd reads the end of the stream, and hangs up.
func (c *rawSession) wantEnd() {
	c.t.Helper()
	if got, err := c.readPastBeats(); !errors.Is(err, io.EOF) {
		c.t.Fatalf("read %.40q and %v, want EOF", got, err)
	}
	c.hangUp()
}

func (c *rawSession) hangUp() { _ = c.conn.CloseWithError(noError, "") }

func TestWebTransportCarriesMessagesHoweverTheyAreSplit(t *testing.T) {
	client, p := newSessionRig(t, Options{}).open()
	long := string(pattern(1, defaultMaxMessage))
	for _, b := range slices.Concat(framed("one"), framed(""), framed(long[:200])) {
		client.write([]byte{b})
	}
	client.write(framed(long), framed("last"))
	must(t, client.stream.Close())
	for _, want := range []string{"one", long[:200], long, "last"} {
		p.wantMessage(want)
	}
	client.wantEnd()
	p.wantClosed(nil)
}

func TestWebTransportCarriesTheLargestDatagramBothWays(t *testing.T) {
	client, p := newSessionRig(t, Options{}).open()
	message := pattern(2, MaxDatagram)
	must(t, client.web.SendDatagram(message))
	p.wantMessage("datagram " + string(message))

	p.Conn.(DatagramConn).SendDatagram(pattern(0, MaxDatagram+1))
	p.Conn.(DatagramConn).SendDatagram(message)
	clear(message)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if got, err := client.web.ReceiveDatagram(ctx); !bytes.Equal(got, pattern(2, MaxDatagram)) {
		t.Errorf("got %d other bytes, and %v", len(got), err)
	}
}

func TestWebTransportViolationEndsItWithItsCause(t *testing.T) {
	r := newSessionRig(t, Options{MaxMessage: 1000})
	r.onAccept = func(p *peer) { p.onReceive = func([]byte) {} }
	for _, c := range []struct {
		do   func(*rawSession)
		want error
	}{
		{func(c *rawSession) { c.write(binary.AppendUvarint(nil, 1001)) }, ErrTooLarge},
		{func(c *rawSession) { _ = c.web.SendDatagram(make([]byte, MaxDatagram+1)) }, ErrTooLarge},
		{func(c *rawSession) { c.write(bytes.Repeat([]byte{0x80}, 6)) }, ErrProtocol},
		{func(c *rawSession) { c.write(make([]byte, 10_000)) }, ErrProtocol},
		{func(c *rawSession) { c.write(framed("cut")[:2]); _ = c.stream.Close() }, io.ErrUnexpectedEOF},
	} {
		client, p := r.open()
		c.do(client)
		_, _ = client.readPastBeats()
		client.hangUp()
		p.wantClosed(c.want)
	}
}

func TestWebTransportCloseDeliversTheBacklogAndDropsWhatFollows(t *testing.T) {
	client, p := newSessionRig(t, Options{}).open()
	p.Send(pattern(0, 200_000))
	p.Send([]byte("goodbye"))
	p.Close(1000, "")
	p.Send([]byte("too late"))
	client.write(framed("dropped"))
	client.want(pattern(0, 200_000))
	client.want([]byte("goodbye"))
	client.wantEnd()
	p.wantClosed(nil)
	if len(p.messages) > 0 {
		t.Error("a message was received after Close")
	}
}

func TestWebTransportThatNeverReadsIsDroppedOrCutAtItsClose(t *testing.T) {
	t.Parallel()
	r := newSessionRig(t, Options{MaxBacklog: 100_000})
	_, p := r.open()
	until(t, "the reader is dropped", func() bool {
		p.Send(pattern(0, 10_000))
		return len(p.closed) > 0
	})
	p.wantClosed(ErrBacklog)

	_, p = r.open()
	p.Send(pattern(0, 1<<20))
	p.Close(1000, "")
	p.wantClosed(nil)
}

func TestIdleWebTransportSendsHeartbeatsAndEndsWhenItsClientCannotBeHeard(t *testing.T) {
	t.Parallel()
	r := newSessionRig(t, Options{})
	client, p := r.open()
	if beat, err := client.read(); len(beat) > 0 || err != nil {
		t.Fatalf("read %q and %v, want an empty message", beat, err)
	}
	r.udp.shut.Store(true)
	until(t, "the session ends", func() bool {
		for range 100 { // far more than QUIC takes without blocking
			p.Conn.(DatagramConn).SendDatagram(pattern(0, MaxDatagram))
		}
		return len(p.closed) > 0
	})
	p.wantClosed(ErrSilent)
	await(t, client.conn.Context().Done())
}

func TestShutdownEndsOpenAndPendingConnectionsAndFreesThePort(t *testing.T) {
	r := newSessionRig(t, Options{})
	client, p := r.open()
	streamless := r.connect()
	done := make(chan struct{})
	go func() {
		r.Shutdown(context.Background())
		close(done)
	}()
	client.wantEnd()
	await(t, done)
	await(t, streamless.conn.Context().Done())
	if len(p.closed) != 1 {
		t.Error("Shutdown returned before Closed was called")
	}
	if _, err := r.udp.WriteTo(nil, r.udp.LocalAddr()); err == nil {
		t.Error("the socket is still open")
	}
}

func TestConnectionGetsOneRequest(t *testing.T) {
	client, p := newSessionRig(t, Options{}).open()
	if _, _, err := client.client.Dial(t.Context(), "https://test/", nil); err == nil {
		t.Error("a second session was accepted")
	}
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://test/", nil)
	if _, err := client.client.RoundTrip(request); err == nil {
		t.Error("a second request was answered")
	}
	_ = await(t, p.closed)
}

func TestPendingConnectionsAreCountedUntilTheyHaveAStreamOrEndAndAreBounded(t *testing.T) {
	r := newSessionRig(t, Options{})
	r.open()
	streamless := r.connect()
	if got := r.endpoint.pending.Load(); got != 1 {
		t.Errorf("%d arrivals, want 1", got)
	}
	streamless.hangUp()
	until(t, "none is left", func() bool { return r.endpoint.pending.Load() == 0 })

	r.endpoint.pending.Store(maxPendingConns)
	if _, err := r.endpoint.addPending(t.Context(), nil); err == nil {
		t.Error("one too many was taken")
	}
}

func TestWebTransportOverItsRateOfBytesIsSlowedAndLosesNothing(t *testing.T) {
	const size, count = 32 << 10, byteRate * (stallSeconds + 1) / (32 << 10)
	r, arrived := newSessionRig(t, Options{}), make(chan struct{}, count)
	r.onAccept = func(p *peer) { p.onReceive = func([]byte) { arrived <- struct{}{} } }
	began := time.Now()
	client, _ := r.open()
	client.write(bytes.Repeat(framed(strings.Repeat("x", size)), count))
	for range count {
		<-arrived
	}
	if took := time.Since(began); took < time.Second/2 { // A busy machine only makes it longer.
		t.Errorf("a second's worth beyond the burst was read in %v", took)
	}
}
