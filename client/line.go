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
	heartbeat      = 250 * time.Millisecond
	loginTimeout   = 15 * time.Second // of silence after the hello; the server may take ten to check a token
	silenceTimeout = 5 * time.Second  // of silence after that
)

// networkError is a failure to reach the server, as opposed to anything that it said.
type networkError struct{ error }

func (e networkError) Unwrap() error { return e.error }

// connection is one connection. The client's goroutine reads it, and one of its own writes it, so a stalled socket holds up
// neither a caller nor the watch for silence.
type connection struct {
	socket   dial.Socket
	upgrade  <-chan dial.Socket // brings WebTransport, if it comes up after this WebSocket
	lifetime context.Context
	abort    context.CancelCauseFunc
	leaving  atomic.Bool // it outlives the client, to deliver a leave

	opened    time.Time
	lastHeard atomic.Int64 // when bytes last came, as a time since opened; 0 if none have
	body      io.Reader    // of the message being read

	keyframe   atomic.Bool // a datagram is due at once
	receiving  sync.Mutex  // keeps the stream and the datagrams from calling the game at once
	gotGoodbye bool        // a goodbye has come; under receiving

	queue [][]byte // Under the client's mu. Pacing bounds it, since a stalled line ends within 20 s.
	wake  chan struct{}
}

// serve plays over a socket, and returns why that ended.
func (c *Client) serve(socket dial.Socket, upgrade <-chan dial.Socket) error {
	conn := &connection{socket: socket, upgrade: upgrade, opened: time.Now(), wake: make(chan struct{}, 1)}
	conn.lifetime, conn.abort = context.WithCancelCause(context.Background())
	context.AfterFunc(conn.lifetime, func() {
		if !errors.As(context.Cause(conn.lifetime), new(transportUpgrade)) {
			socket.Close()
		}
	})
	defer context.AfterFunc(c.lifetime, func() {
		if !conn.leaving.Load() {
			conn.abort(c.Err())
		}
	})()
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
		return cause // whatever else has happened, the session needs an owner
	}
	return context.Cause(conn.lifetime)
}

// setConnection makes l the client's line, or with nil leaves it without one.
func (c *Client) setConnection(conn *connection) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conn, c.playing = conn, false
	c.replica.Disconnect()
	if conn != nil && c.Err() == nil {
		c.transport = transportOf(conn.socket)
		c.send(c.replica.Hello())
		c.replica.UseDatagrams(c.transport == WebTransport)
	}
}

// send queues a message, unless it is nil. mu has been held since it was numbered.
func (c *Client) send(message []byte) {
	if message != nil {
		c.conn.queue = append(c.conn.queue, message)
		c.conn.wakeWriter()
	}
}

// sendDue queues the inputs and commands whose time has come, and sets a timer for the rest. mu is held.
func (c *Client) sendDue() {
	if c.conn == nil || c.conn.leaving.Load() {
		return
	}
	for _, message := range c.replica.Due() {
		c.send(message)
	}
	due, waiting := c.replica.NextDue()
	if !waiting || !c.sendTimerAt.IsZero() && !due.Before(c.sendTimerAt) {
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

// writeWebSocket sends what is queued, and acknowledges whenever nothing else has for a while.
func (c *Client) writeWebSocket(conn *connection) {
	// It waits on one channel, since a select with a timer in it costs a bot as much as the rest of an input.
	var idle atomic.Bool
	timer := time.AfterFunc(heartbeat, func() {
		idle.Store(true)
		conn.wakeWriter()
	})
	defer timer.Stop()
	context.AfterFunc(conn.lifetime, conn.wakeWriter)
	for batch := [][]byte(nil); ; {
		<-conn.wake
		if conn.lifetime.Err() != nil {
			return
		}
		due := idle.Swap(false)
		batch = c.takeQueued(conn, batch[:0], due)
		for _, message := range batch {
			if conn.socket.Write(message) != nil {
				return // the reader finds out why, which may be a goodbye
			}
		}
		if due || len(batch) > 0 {
			timer.Reset(heartbeat)
		}
	}
}

// takeQueued swaps a line's queue for an empty one.
func (c *Client) takeQueued(conn *connection, empty [][]byte, idle bool) (batch [][]byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if idle && c.conn == conn && len(conn.queue) == 0 {
		c.send(c.replica.Ack())
	}
	batch, conn.queue = conn.queue, empty
	return batch
}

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

// Read notes the time, so that a long message on a slow line is not taken for silence.
func (conn *connection) Read(p []byte) (int, error) {
	conn.markHeard()
	return conn.body.Read(p)
}

func (conn *connection) markHeard() { conn.lastHeard.Store(int64(max(time.Since(conn.opened), 1))) }

// abortWhenSilent cuts a silent line. It wakes once in nodeTimeout, however many messages come.
func (conn *connection) abortWhenSilent(silence func(spoken bool) time.Duration) {
	for wait := nodeTimeout; ; {
		select {
		case <-time.After(wait):
		case <-conn.lifetime.Done():
			return
		}
		heard := time.Duration(conn.lastHeard.Load())
		limit := silence(heard != 0)
		wait = min(heard+limit-time.Since(conn.opened), nodeTimeout)
		if wait <= 0 {
			conn.abort(networkError{fmt.Errorf("the connection was lost: nothing came from the server for %v", limit)})
			return
		}
	}
}
