package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/net/dial"
)

const (
	// heartbeat is how long the client waits, with nothing else to send, before it sends an ack.
	heartbeat = 250 * time.Millisecond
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
	// upgrade delivers a WebTransport connection that comes up after this WebSocket. It may be nil.
	upgrade <-chan dial.Socket

	lifetime context.Context
	abort    context.CancelCauseFunc
	leaving  atomic.Bool // The connection outlives the client, in order to deliver a leave.

	opened    time.Time
	lastHeard atomic.Int64 // When bytes last arrived, as a time since opened, or 0 if none have.
	body      io.Reader    // The message that is being read.

	keyframe atomic.Bool // A keyframe has arrived, so a datagram is due at once.

	// receiving stops the stream's reader and the datagrams' reader from calling the game at the
	// same time. It guards gotGoodbye.
	receiving  sync.Mutex
	gotGoodbye bool

	// queue holds the messages to write, and is guarded by Client.mu. It is bounded because acts
	// are rate-limited and a stalled connection ends within 20 s.
	queue [][]byte
	wake  chan struct{} // Wakes the writer.
}

// serve runs a connection until it ends, and returns the reason.
func (c *Client) serve(socket dial.Socket, upgrade <-chan dial.Socket) error {
	conn := &connection{
		socket:  socket,
		upgrade: upgrade,
		opened:  time.Now(),
		wake:    make(chan struct{}, 1),
	}
	conn.lifetime, conn.abort = context.WithCancelCause(context.Background())
	context.AfterFunc(conn.lifetime, func() {
		if !errors.As(context.Cause(conn.lifetime), new(transportUpgrade)) {
			socket.Close()
		}
	})
	stop := context.AfterFunc(c.lifetime, func() {
		if !conn.leaving.Load() {
			conn.abort(c.Err())
		}
	})
	defer stop()

	c.setConnection(conn)
	defer c.setConnection(nil)
	if session, ok := socket.(*dial.WebTransportConn); ok {
		var reading sync.WaitGroup
		defer reading.Wait()
		reading.Go(func() { c.readDatagrams(conn, session) })
		go c.writeWebTransport(conn, session)
	} else {
		go c.writeWebSocket(conn)
	}
	cause := c.read(conn)
	conn.abort(cause)
	if errors.As(cause, new(transportUpgrade)) {
		// The caller must get the new connection, even if something else ended this one first.
		return cause
	}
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
		c.transport = transportOf(conn.socket)
		c.send(c.replica.Hello())
		c.replica.UseDatagrams(c.transport == WebTransport)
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

// writeWebSocket sends what is queued, and sends an ack whenever nothing else has been sent for a
// heartbeat.
func (c *Client) writeWebSocket(conn *connection) {
	// The loop waits on a single channel. A select with a timer would double what an input costs a
	// bot.
	var idle atomic.Bool
	timer := time.AfterFunc(heartbeat, func() {
		idle.Store(true)
		conn.wakeWriter()
	})
	defer timer.Stop()
	context.AfterFunc(conn.lifetime, conn.wakeWriter)
	var batch [][]byte
	for {
		<-conn.wake
		if conn.lifetime.Err() != nil {
			return
		}
		due := idle.Swap(false)
		batch = c.takeQueued(conn, batch[:0], due)
		for _, message := range batch {
			if conn.socket.Write(message) != nil {
				return // The reader reports the reason, which may be a goodbye.
			}
		}
		if due || len(batch) > 0 {
			timer.Reset(heartbeat)
		}
	}
}

// takeQueued returns a connection's queue and replaces it with empty. If idle is set and nothing is
// queued, it first queues any ack that is due.
func (c *Client) takeQueued(conn *connection, empty [][]byte, idle bool) (batch [][]byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if idle && c.conn == conn && len(conn.queue) == 0 {
		c.send(c.replica.Ack())
	}
	batch, conn.queue = conn.queue, empty
	return batch
}

// read handles the stream's messages until the connection fails, is dismissed or is upgraded.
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
		if err := c.upgradeIfReady(conn); err != nil {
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
