package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/net/dial"
	"github.com/orrery/orrery/internal/net/wire"
)

const (
	// heartbeat is how long the client waits, with nothing else to send, before it sends an ack.
	heartbeat = 250 * time.Millisecond
	// repeatInterval is the time between two copies of an act in datagrams.
	repeatInterval = 30 * time.Millisecond
	// loginTimeout is how long the server may take to answer a hello. Checking a token can take it
	// ten seconds.
	loginTimeout = 15 * time.Second
	// silenceTimeout is how long the server may be silent after it has first answered.
	silenceTimeout = 5 * time.Second
)

// networkError is a failure to reach the server, as opposed to a refusal by it.
type networkError struct{ error }

func (e networkError) Unwrap() error { return e.error }

// connection is one connection to the server. The client's goroutine reads it and another goroutine
// writes it, so a stalled socket blocks neither the game's calls nor the check for silence.
type connection struct {
	socket dial.Socket
	dialer *dial.Dialer // It reaches the same node, for a datagram path.

	lifetime context.Context
	abort    context.CancelCauseFunc
	leaving  atomic.Bool // The connection outlives the client, in order to deliver a leave.

	opened    time.Time
	lastHeard atomic.Int64 // When bytes last arrived, as a time since opened, or 0 if none have.
	body      io.Reader    // The message that is being read.

	// datagrams is the session whose datagrams are in use, or nil. That is the socket itself or a
	// path. Client.mu guards it, and the next two.
	datagrams *dial.WebTransportConn
	offer     *wire.Offer    // The last offer or withdrawal.
	closePath func()         // Closes the newest path, if there is one.
	readers   sync.WaitGroup // Counts the goroutines that read datagrams.
	keyframe  atomic.Bool    // A keyframe has arrived, so a datagram is due at once.

	// receiving stops the stream's reader and the datagrams' reader from calling the game at the
	// same time. It guards gotGoodbye.
	receiving  sync.Mutex
	gotGoodbye bool

	// queue holds the messages to write, and is guarded by Client.mu. It is bounded because acts
	// are rate-limited and a stalled connection ends within 20 s.
	queue [][]byte
	wake  chan struct{} // Wakes the writer.
	// lastTurn is when the writer last sent something, or found that no ack was needed.
	lastTurn time.Time
}

// serve runs a connection until it ends, and returns the reason.
func (c *Client) serve(socket dial.Socket, dialer *dial.Dialer) error {
	conn := &connection{
		socket:    socket,
		dialer:    dialer,
		closePath: func() {},
		opened:    time.Now(),
		wake:      make(chan struct{}, 1),
	}
	conn.lifetime, conn.abort = context.WithCancelCause(context.Background())
	context.AfterFunc(conn.lifetime, socket.Close)
	stop := context.AfterFunc(c.lifetime, func() {
		if !conn.leaving.Load() {
			conn.abort(c.Err())
		}
	})
	defer stop()

	c.setConnection(conn)
	defer c.setConnection(nil)
	defer conn.readers.Wait()
	if session, ok := socket.(*dial.WebTransportConn); ok {
		conn.readers.Go(func() { c.readDatagrams(conn, session, nil) })
	}
	go c.write(conn)
	conn.abort(c.read(conn))
	return context.Cause(conn.lifetime)
}

// setConnection makes conn the current connection and queues its hello. With nil, it leaves the
// client without one.
func (c *Client) setConnection(conn *connection) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conn = conn
	c.playing = false
	c.replica.Disconnect()
	if conn != nil && c.Err() == nil {
		c.send(c.replica.Hello())
		session, _ := conn.socket.(*dial.WebTransportConn)
		c.useDatagrams(conn, session)
	}
}

// send queues a message, unless it is nil. The caller must have held c.mu since the replica
// produced the message, so that messages stay in the order of their numbers.
func (c *Client) send(message []byte) {
	if message != nil {
		c.conn.queue = append(c.conn.queue, message)
		c.conn.wakeWriter()
	}
}

// sendDue queues the inputs and commands that are due, and sets a timer for the rest. The caller
// holds c.mu.
func (c *Client) sendDue() {
	if c.conn == nil || c.conn.leaving.Load() {
		return
	}
	for _, message := range c.replica.Due() {
		c.send(message)
	}
	due, waiting := c.replica.NextDue()
	timerIsSooner := !c.sendTimerAt.IsZero() && !due.Before(c.sendTimerAt)
	if !waiting || timerIsSooner {
		return
	}
	c.sendTimerAt = due
	if c.sendTimer != nil {
		c.sendTimer.Reset(time.Until(due))
		return
	}
	c.sendTimer = time.AfterFunc(time.Until(due), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.sendTimerAt = time.Time{}
		c.sendDue()
	})
}

func (conn *connection) wakeWriter() {
	select {
	case conn.wake <- struct{}{}:
	default:
	}
}

// read handles the stream's messages until the connection fails or is dismissed.
func (c *Client) read(conn *connection) error {
	go conn.abortWhenSilent(c.silenceLimit)
	var message bytes.Buffer
	for {
		message.Reset()
		var err error
		conn.body, err = conn.socket.Next()
		if err == nil {
			_, err = message.ReadFrom(conn)
		}
		if err != nil {
			return networkError{fmt.Errorf("the connection was lost: %w", err)}
		}
		if err := c.receive(conn, message.Bytes(), false); err != nil {
			return err
		}
	}
}

// Read reads the current message. It notes the time of each read, so that a long message on a slow
// connection is not taken for silence.
func (conn *connection) Read(p []byte) (int, error) {
	conn.markHeard()
	return conn.body.Read(p)
}

func (conn *connection) markHeard() {
	conn.lastHeard.Store(int64(max(time.Since(conn.opened), 1)))
}

// abortWhenSilent ends the connection if the server is silent for too long. It wakes about once per
// nodeTimeout, however many messages arrive.
func (conn *connection) abortWhenSilent(silenceLimit func(spoken bool) time.Duration) {
	wait := nodeTimeout
	for {
		select {
		case <-time.After(wait):
		case <-conn.lifetime.Done():
			return
		}
		heard := time.Duration(conn.lastHeard.Load())
		limit := silenceLimit(heard != 0)
		wait = min(heard+limit-time.Since(conn.opened), nodeTimeout)
		if wait <= 0 {
			err := fmt.Errorf("the connection was lost: nothing came from the server for %v", limit)
			conn.abort(networkError{err})
			return
		}
	}
}
