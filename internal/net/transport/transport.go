// Package transport is the server side of WebSocket (RFC 6455, without extensions) and of
// WebTransport.
//
// For WebSocket, a parser turns the bytes that were read into messages, and a conn holds the bytes
// that are still to be written and the state of the close handshake. One of two drivers moves the
// bytes. On Linux, epollDriver serves TCP from a few epoll loops, and also TLS if it came through
// NewTLSListener. portableDriver serves any net.Conn with two goroutines.
//
// WebTransport connections come in through an Endpoint. Each has one stream of messages, and
// datagrams.
//
// The rest of the server sees only Conn, DatagramConn and Receiver. It is responsible for checking
// origins, for WebSocket heartbeats and for limiting the rate of messages.
package transport

import (
	"errors"
	"time"
)

// Options configures a Server.
type Options struct {
	// MaxMessage is the size limit of a client's message, with its fragments added up. A header
	// that announces more closes the connection with status 1009. The default is 64 KiB.
	MaxMessage int

	// MaxBacklog is the most bytes that may wait for a client behind the kernel's buffer. A Send
	// that finds more than this already waiting ends the connection, so a client that keeps up can
	// be sent a message of any size. The default is 1 MiB.
	MaxBacklog int

	// Portable selects the driver that uses goroutines, even where epoll would work.
	Portable bool
}

// Conn is a connection to one client. Its methods never block and are safe from any goroutine.
type Conn interface {
	// Send sends one binary message and does not keep it. It does nothing once the connection is
	// closing.
	Send(message []byte)

	// Allow lets the backlog exceed MaxBacklog by that many bytes, unless it is already allowed
	// more. Call it before sending a run of messages that the client needs all of, such as the
	// parts of a long update.
	Allow(bytes int)

	// Backlog is the number of bytes, headers included, that Send accepted and the kernel has not
	// taken.
	Backlog() int

	// Close sends what is waiting and then a close frame, and ends the connection within 2 s
	// whatever the peer does. The reason is cut to 123 bytes, and a status that may not be sent
	// becomes 1011. Messages that arrive afterwards are dropped. Only the first call counts.
	Close(status int, reason string)
}

// MaxDatagram is the size limit of a datagram in either direction, in bytes.
const MaxDatagram = 1100

// DatagramConn is a connection that also has datagrams, as WebTransport does. Its Close ignores the status, and empty messages are
// not delivered in either direction.
type DatagramConn interface {
	Conn

	// SendDatagram sends a message that may be lost or reordered, and does not keep it. When the
	// path is full, the oldest datagrams are dropped. A message of more than MaxDatagram bytes is
	// dropped too.
	SendDatagram(message []byte)
}

// DatagramReceiver is a Receiver that takes datagrams too.
type DatagramReceiver interface {
	Receiver

	// ReceiveDatagram is like Receive, and never overlaps with it.
	ReceiveDatagram(message []byte)
}

// Receiver is told what happens on one connection. Its methods must not block, since many
// connections share a goroutine.
type Receiver interface {
	// Receive is given a whole text or binary message, valid only during the call. Calls never
	// overlap, and may call Send and Close.
	Receive(message []byte)

	// Closed is called exactly once, after the last Receive and never from inside Send or Close.
	// The cause is nil after an orderly close by either side; otherwise it matches one of this
	// package's errors or is the network's.
	Closed(cause error)
}

// Causes given to Receiver.Closed, for errors.Is.
var (
	ErrBacklog  = errors.New("client reads too slowly")
	ErrTooLarge = errors.New("client sent too large a message")
	ErrProtocol = errors.New("client broke the transport's protocol") // This includes floods.
	ErrSilent   = errors.New("no packet came from the client")        // Only for WebTransport.
)

const (
	defaultMaxMessage = 64 << 10
	defaultMaxBacklog = 1 << 20

	// closeTimeout is how long a closing connection waits for its peer.
	closeTimeout = 2 * time.Second

	// sendBuffer is the size of socket buffer to ask the kernel for, which Linux doubles. It is
	// small so that a stall soon shows as backlog.
	sendBuffer = 32 << 10

	// keepBuffer is the largest empty buffer that a connection holds on to.
	keepBuffer = 4 << 10
)
