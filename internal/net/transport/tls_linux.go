package transport

import (
	"crypto/tls"
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

const (
	// maxRecord is the most plain bytes in one TLS record.
	maxRecord = 16 << 10
	// maxFeed is the most bytes that a tls.Conn is given at once. Records without data are charged
	// between feeds, so this bounds how far a client gets beyond its budget.
	maxFeed = 2 << 10
)

// pollable returns the TCP connection that a loop could serve in a socket's place, or nil.
func pollable(socket net.Conn) *net.TCPConn {
	if below := socketBelow(socket); below != nil {
		socket = below.Conn
	}
	tcp, _ := socket.(*net.TCPConn)
	return tcp
}

// errNeedsInput says that all the records which have arrived have been read. A tls.Conn takes it
// for a read that timed out, and so keeps any part of a record until it is read again.
var errNeedsInput = os.ErrDeadlineExceeded

// polledTLS runs a tls.Conn without a goroutine. It stands in for the socket below, and never
// blocks. Even decrypt needs the connection's lock, since TLS answers some records itself.
type polledTLS struct {
	net.Conn // The connection that a loop has taken over. It is closed, but knows its addresses.

	secure *tls.Conn
	below  *tlsSocket
	input  []byte              // Bytes from the client that secure has yet to take.
	output func(record []byte) // It sends a record to the client, and does not keep it.
}

// newPolledTLS takes over a connection for which pollable did not return nil.
func newPolledTLS(secure *tls.Conn, b *budget, output func(record []byte)) *polledTLS {
	below := socketBelow(secure)
	below.chargeTo(b)
	t := &polledTLS{Conn: below.Conn, secure: secure, below: below, output: output}
	below.Conn = t
	return t
}

// recordBuffers holds the buffers in which a frame's header is joined to its payload.
var recordBuffers = sync.Pool{New: func() any { return new([maxRecord]byte) }}

// encrypt passes a frame to output. The header shares a record with the start of the payload.
//
// Errors are ignored. Writing fails only after decrypt has, and that ends the connection.
func (t *polledTLS) encrypt(header, payload []byte) {
	buffer := recordBuffers.Get().(*[maxRecord]byte)
	defer recordBuffers.Put(buffer)
	size := copy(buffer[:], header)
	joined := copy(buffer[size:], payload)
	_, _ = t.secure.Write(buffer[:size+joined])
	if joined < len(payload) {
		_, _ = t.secure.Write(payload[joined:])
	}
}

// closeWrite passes TLS's closing alert to output.
func (t *polledTLS) closeWrite() { _ = t.secure.CloseWrite() }

// decrypt fills plain from input, and from any records that had arrived before. If it fills all of
// plain there may be more. Otherwise it has taken all of input, or has failed.
func (t *polledTLS) decrypt(plain []byte) (size int, err error) {
	for size < len(plain) && err == nil {
		var n int
		n, err = t.secure.Read(plain[size:])
		if n > 0 {
			t.below.noteData()
		}
		size += n
	}
	if err != nil {
		t.input = nil
	}
	if errors.Is(err, errNeedsInput) {
		err = nil
	}
	return size, err
}

// Read is called by the tls.Conn.
func (t *polledTLS) Read(b []byte) (int, error) {
	if len(t.input) == 0 {
		return 0, errNeedsInput
	}
	n := copy(b[:min(len(b), maxFeed)], t.input)
	t.input = t.input[n:]
	return n, nil
}

// Write is called by the tls.Conn.
func (t *polledTLS) Write(record []byte) (int, error) {
	t.output(record)
	return len(record), nil
}

// SetWriteDeadline does nothing, since no write waits.
func (*polledTLS) SetWriteDeadline(time.Time) error { return nil }
