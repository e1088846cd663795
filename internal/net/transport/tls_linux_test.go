package transport

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/gobwas/ws"
)

// heldSocket keeps what is written to it while holding is set, for a test to send as it likes.
type heldSocket struct {
	net.Conn
	holding bool
	held    []byte
}

func (s *heldSocket) Write(b []byte) (int, error) {
	if !s.holding {
		return s.Conn.Write(b)
	}
	s.held = append(s.held, b...)
	return len(b), nil
}

// dialHeld shakes hands for TLS, and holds every record from then on.
func (r *rig) dialHeld(version uint16) (*raw, *heldSocket) {
	tcp, err := net.Dial("tcp", r.web.Listener.Addr().String())
	must(r.t, err)
	r.t.Cleanup(func() { _ = tcp.Close() })
	socket := &heldSocket{Conn: tcp}
	secure := tls.Client(socket, &tls.Config{InsecureSkipVerify: true, MaxVersion: version})
	must(r.t, secure.Handshake())
	socket.holding = true
	return &raw{Conn: secure, t: r.t}, socket
}

func (s *heldSocket) release(t *testing.T, bytes int) {
	_, err := s.Conn.Write(s.held[:bytes])
	must(t, err)
	s.held = s.held[bytes:]
}

func TestTLSRecordsThatCameWithTheRequestOrInPiecesAreAllRead(t *testing.T) {
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		r := newRig(t, "epoll+tls", Options{})
		client, socket := r.dialHeld(version)
		client.write([]byte(upgradeRequest))
		client.write(final(ws.OpBinary, "with the request"))
		socket.release(t, len(socket.held))
		p := r.accepted()
		p.wantMessage("with the request")

		// Each write ends one record and begins the next, which it cuts at another place.
		client.write(final(ws.OpBinary, "piece"))
		size := len(socket.held)
		for cut := range size {
			client.write(final(ws.OpBinary, "piece"))
			socket.release(t, len(socket.held)-size+cut)
			p.wantMessage("piece")
		}
	}
}

func TestDamagedTLSRecordEndsTheConnectionAfterTheGoodOnes(t *testing.T) {
	r := newRig(t, "epoll+tls", Options{})
	client, socket := r.dialHeld(tls.VersionTLS13)
	client.write([]byte(upgradeRequest))
	socket.release(t, len(socket.held))
	p := r.accepted()

	client.write(final(ws.OpBinary, "good"))
	client.write(final(ws.OpBinary, "damaged"))
	socket.held[len(socket.held)-1] ^= 1
	socket.release(t, len(socket.held))
	p.wantMessage("good")
	if cause := await(t, p.closed); cause == nil || !strings.Contains(cause.Error(), "bad record MAC") {
		t.Errorf("closed by %v", cause)
	}
}

func TestTLSClientsHaveNoGoroutines(t *testing.T) {
	const count = 50
	r := newRig(t, "epoll+tls", Options{})
	r.dial()
	before := runtime.NumGoroutine()
	r.crowd(count)
	until(t, "the handlers have returned", func() bool { return runtime.NumGoroutine() <= before })
}

// Go's client cannot ask for new keys, so this test uses OpenSSL's.
func TestTLSClientMayAskForNewKeys(t *testing.T) {
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skip("*** SKIPPED: ", err)
	}
	r := newRig(t, "batched+tls", Options{})
	r.echo()
	openssl := exec.CommandContext(t.Context(), "openssl", "s_client", "-brief", "-tls1_3",
		"-connect", r.web.Listener.Addr().String())
	input, err := openssl.StdinPipe()
	must(t, err)
	output, err := openssl.StdoutPipe()
	must(t, err)
	notes, err := openssl.StderrPipe()
	must(t, err)
	must(t, openssl.Start())
	t.Cleanup(func() { _ = openssl.Wait() }) // The test's context has ended it by then.
	send := func(b []byte) {
		_, err := io.Copy(input, bytes.NewReader(b))
		must(t, err)
	}

	client := &raw{t: t, reader: bufio.NewReader(output)}
	send([]byte(upgradeRequest))
	_, err = http.ReadResponse(client.reader, nil)
	must(t, err)
	lines := bufio.NewScanner(notes)
	for range 3 {
		send([]byte("K\n")) // This is the command to update the keys of both directions.
		for lines.Scan() && lines.Text() != "KEYUPDATE" {
		}
		send(final(ws.OpBinary, "hello"))
		client.want(ws.OpBinary, []byte("hello"))
	}
}
