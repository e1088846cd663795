package transport

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/gobwas/ws"
)

const upgradeRequest = "GET / HTTP/1.1\r\nHost: test\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" +
	"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"

// raw is a client that writes whatever bytes it is told to, and reads only when it is told to.
type raw struct {
	net.Conn
	t      testing.TB
	reader *bufio.Reader
}

// dial connects a raw client, which sends early in the same write as its request.
func (r *rig) dial(early ...byte) (*raw, *peer) {
	socket, err := net.Dial("tcp", r.web.Listener.Addr().String())
	must(r.t, err)
	r.t.Cleanup(func() { _ = innermost(socket).Close() })
	if r.web.TLS != nil {
		config := r.web.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
		config.ServerName = "127.0.0.1"
		socket = tls.Client(socket, config)
	}
	return upgradeRaw(r.t, socket, early), r.accepted()
}

func upgradeRaw(t testing.TB, socket net.Conn, early []byte) *raw {
	must(t, socket.SetDeadline(time.Now().Add(patience)))
	c := &raw{Conn: socket, t: t, reader: bufio.NewReader(socket)}
	c.write([]byte(upgradeRequest), early)
	response, err := http.ReadResponse(c.reader, nil)
	must(t, err)
	if response.StatusCode != http.StatusSwitchingProtocols {
		t.Fatalf("the upgrade was answered with %s", response.Status)
	}
	return c
}

func (c *raw) write(frames ...[]byte) {
	c.t.Helper()
	_, err := c.Write(slices.Concat(frames...))
	must(c.t, err)
}

func (c *raw) read() (ws.OpCode, []byte) {
	c.t.Helper()
	h, err := ws.ReadHeader(c.reader)
	must(c.t, err)
	if !h.Fin || h.Masked || h.Rsv != 0 {
		c.t.Fatalf("the server sent the header %+v", h)
	}
	payload := make([]byte, h.Length)
	_, err = io.ReadFull(c.reader, payload)
	must(c.t, err)
	return h.OpCode, payload
}

func (c *raw) want(op ws.OpCode, payload []byte) {
	c.t.Helper()
	if gotOp, got := c.read(); gotOp != op || !bytes.Equal(got, payload) {
		c.t.Fatalf("read opcode %d with %.40q, want %d with %.40q", gotOp, got, op, payload)
	}
}

// wantClose reads a close frame and then an EOF, and hangs up.
func (c *raw) wantClose(status ws.StatusCode) (reason string) {
	c.t.Helper()
	op, payload := c.read()
	for op == ws.OpPong {
		op, payload = c.read()
	}
	got, reason := ws.ParseCloseFrameData(payload)
	if op != ws.OpClose || got != status {
		c.t.Fatalf("read opcode %d with %.40q, want a close with status %d", op, payload, status)
	}
	if _, err := c.reader.ReadByte(); err != io.EOF {
		c.t.Fatalf("after the close frame came %v, want EOF", err)
	}
	_ = c.Close()
	return reason
}

// stall sends messages until the kernel takes no more of them, and returns how many.
func stall(p *peer) (count int) {
	for ; p.Backlog() < 2<<20; count++ {
		p.Send(numbered(count))
	}
	return count
}

func numbered(i int) []byte { return pattern(i, sizes[i%len(sizes)]) }

func encode(h ws.Header, payload string) []byte {
	var b bytes.Buffer
	masked := []byte(payload)
	for i := range masked {
		masked[i] ^= h.Mask[i%4]
	}
	_ = ws.WriteHeader(&b, h) // a Buffer takes everything
	return append(b.Bytes(), masked...)
}

func header(op ws.OpCode, final bool, length int) ws.Header {
	return ws.Header{Fin: final, OpCode: op, Masked: true, Mask: [4]byte{0x12, 0x34, 0x56, 0x78}, Length: int64(length)}
}

func final(op ws.OpCode, payload string) []byte {
	return encode(header(op, true, len(payload)), payload)
}

func fragment(op ws.OpCode, payload string) []byte {
	return encode(header(op, false, len(payload)), payload)
}

func closeFrame(status ws.StatusCode, reason string) []byte {
	return final(ws.OpClose, string(ws.NewCloseFrameBody(status, reason)))
}
