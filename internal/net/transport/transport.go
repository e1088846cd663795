// Package transport is the server side of WebSocket (RFC 6455, without extensions) and of WebTransport.
//
// WebSocket works on bytes: a parser turns what was read into messages, and a conn holds what is still to be
// written and how far closing has come. One of two pumps moves those bytes. The polled pump serves plain TCP on Linux
// from a few epoll loops; the portable pump serves any net.Conn with two goroutines.
//
// WebTransport comes in by an Endpoint, and each connection is a session: one stream of messages, and datagrams.
//
// Origin checks, WebSocket's heartbeats and limits on the rate of messages are the caller's.
package transport

import (
	"errors"
	"time"
)

// Options configures a Server.
type Options struct {
	// MaxMessage is the largest message taken from a client, fragments added up. A header that announces more closes
	// the connection with status 1009. The default is 64 KiB.
	MaxMessage int

	// MaxBacklog is the most bytes that may wait for a client behind the kernel's buffer. A Send that finds more than
	// this already waiting ends the connection, so a client that keeps up can be sent a message of any size. The
	// default is 1 MiB.
	MaxBacklog int

	// Portable selects the goroutine pump even where the polled one would work.
	Portable bool
}

// Conn is a connection to one client. Its methods never block and are safe from any goroutine.
type Conn interface {
	// Send sends one binary message and does not keep it. It does nothing once the connection is closing.
	Send(message []byte)

	// Allow raises the connection's limit to that many bytes above MaxBacklog, unless it is higher already. It comes
	// before messages that the client needs all of, as it would one long message.
	Allow(bytes int)

	// Backlog is the number of bytes, frame headers included, that Send accepted and the kernel has not taken.
	Backlog() int

	// Close sends what is waiting and then a close frame, and ends the connection within 2 s whatever the peer does.
	// The reason is cut to 123 bytes, and a status that may not be sent becomes 1011. Messages that arrive afterwards
	// are dropped. Only the first call counts.
	Close(status int, reason string)
}

// MaxDatagram is the most bytes in a datagram, either way.
const MaxDatagram = 1100

// DatagramConn is a WebTransport connection. Its Close has no status, and it neither sends nor takes an empty message.
type DatagramConn interface {
	Conn

	// SendDatagram sends a message that may be lost or overtaken, and does not keep it. When the path is full, the oldest
	// are dropped. So is one of more than MaxDatagram bytes.
	SendDatagram(message []byte)
}

// DatagramReceiver is a Receiver that takes datagrams too.
type DatagramReceiver interface {
	Receiver

	// ReceiveDatagram is like Receive, and never overlaps with it.
	ReceiveDatagram(message []byte)
}

// Receiver is told what happens on one connection. Its methods must not block, since many connections share a goroutine.
type Receiver interface {
	// Receive is given a whole text or binary message, valid only during the call. Calls never overlap, and may call
	// Send and Close.
	Receive(message []byte)

	// Closed is called exactly once, after the last Receive and never from inside Send or Close. The cause is nil
	// after an orderly close by either side; otherwise it matches one of this package's errors or is the network's.
	Closed(cause error)
}

// Causes given to Receiver.Closed, for errors.Is.
var (
	ErrBacklog  = errors.New("client reads too slowly")
	ErrTooLarge = errors.New("client sent too large a message")
	ErrProtocol = errors.New("client broke the transport's protocol") // floods included
	ErrSilent   = errors.New("no packet came from the client")        // WebTransport only
)

const (
	defaultMaxMessage = 64 << 10
	defaultMaxBacklog = 1 << 20

	// closeTimeout is how long a closing connection waits for its peer.
	closeTimeout = 2 * time.Second

	// sendBuffer is asked of the kernel, and Linux doubles it. It is small so that a stall soon shows as backlog.
	sendBuffer = 32 << 10

	// keepBuffer is the largest empty buffer that a connection holds on to.
	keepBuffer = 4 << 10
)
