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
	heartbeat = 250 * time.Millisecond
	loginTime = 15 * time.Second // of silence after the hello; the server may take ten to check a token
	deadTime  = 5 * time.Second  // of silence after that
)

// lineError is a failure to reach the server, as opposed to anything that it said.
type lineError struct{ error }

func (e lineError) Unwrap() error { return e.error }

// line is one connection. The client's goroutine reads it, and one of its own writes it, so a stalled socket holds up
// neither a caller nor the watch for silence.
type line struct {
	socket  dial.Socket
	late    <-chan dial.Socket // brings WebTransport, if it comes up after this WebSocket
	life    context.Context
	cut     context.CancelCauseFunc
	leaving atomic.Bool // it outlives the client, to deliver a leave

	opened time.Time
	heard  atomic.Int64 // when bytes last came, as a time since opened; 0 if none have
	body   io.Reader    // of the message being read

	landmark  atomic.Bool // a datagram is due at once
	receiving sync.Mutex  // keeps the stream and the datagrams from calling the game at once
	dismissed bool        // a goodbye has come; under receiving

	queue [][]byte // Under the client's mu. Pacing bounds it, since a stalled line ends within 20 s.
	wake  chan struct{}
}

// use plays over a socket, and returns why that ended.
func (c *Client) use(socket dial.Socket, late <-chan dial.Socket) error {
	l := &line{socket: socket, late: late, opened: time.Now(), wake: make(chan struct{}, 1)}
	l.life, l.cut = context.WithCancelCause(context.Background())
	context.AfterFunc(l.life, func() {
		if !errors.As(context.Cause(l.life), new(move)) {
			socket.Close()
		}
	})
	defer context.AfterFunc(c.life, func() {
		if !l.leaving.Load() {
			l.cut(c.Err())
		}
	})()
	c.plug(l)
	defer c.plug(nil)
	if session, ok := socket.(*dial.Session); ok {
		var reading sync.WaitGroup
		defer reading.Wait()
		reading.Go(func() { c.readDatagrams(l, session) })
		go c.writeSession(l, session)
	} else {
		go c.write(l)
	}
	cause := c.read(l)
	l.cut(cause)
	if errors.As(cause, new(move)) {
		return cause // whatever else has happened, the session needs an owner
	}
	return context.Cause(l.life)
}

// plug makes l the client's line, or with nil leaves it without one.
func (c *Client) plug(l *line) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.line, c.playing = l, false
	c.replica.Disconnect()
	if l != nil && c.Err() == nil {
		c.transport = transportOf(l.socket)
		c.send(c.replica.Hello())
		c.replica.UseDatagrams(c.transport == WebTransport)
	}
}

// send queues a message, unless it is nil. mu has been held since it was numbered.
func (c *Client) send(message []byte) {
	if message != nil {
		c.line.queue = append(c.line.queue, message)
		c.line.rouse()
	}
}

// sendDue queues the inputs and commands whose time has come, and sets a timer for the rest. mu is held.
func (c *Client) sendDue() {
	if c.line == nil || c.line.leaving.Load() {
		return
	}
	for _, message := range c.replica.Due() {
		c.send(message)
	}
	due, waiting := c.replica.NextDue()
	if !waiting || !c.pacerAt.IsZero() && !due.Before(c.pacerAt) {
		return
	}
	c.pacerAt = due
	if c.pacer != nil {
		c.pacer.Reset(time.Until(due))
		return
	}
	c.pacer = time.AfterFunc(time.Until(due), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.pacerAt = time.Time{}
		c.sendDue()
	})
}

func (l *line) rouse() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// write sends what is queued, and acknowledges whenever nothing else has for a while.
func (c *Client) write(l *line) {
	// It waits on one channel, since a select with a timer in it costs a bot as much as the rest of an input.
	var idle atomic.Bool
	timer := time.AfterFunc(heartbeat, func() {
		idle.Store(true)
		l.rouse()
	})
	defer timer.Stop()
	context.AfterFunc(l.life, l.rouse)
	for batch := [][]byte(nil); ; {
		<-l.wake
		if l.life.Err() != nil {
			return
		}
		due := idle.Swap(false)
		batch = c.collect(l, batch[:0], due)
		for _, message := range batch {
			if l.socket.Write(message) != nil {
				return // the reader finds out why, which may be a goodbye
			}
		}
		if due || len(batch) > 0 {
			timer.Reset(heartbeat)
		}
	}
}

// collect swaps a line's queue for an empty one.
func (c *Client) collect(l *line, empty [][]byte, idle bool) (batch [][]byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if idle && c.line == l && len(l.queue) == 0 {
		c.send(c.replica.Ack())
	}
	batch, l.queue = l.queue, empty
	return batch
}

func (c *Client) read(l *line) error {
	go l.watch(c.silence)
	var message bytes.Buffer
	for {
		message.Reset()
		var err error
		l.body, err = l.socket.Next()
		if err == nil {
			_, err = message.ReadFrom(l)
		}
		if err != nil {
			return lineError{fmt.Errorf("the connection was lost: %w", err)}
		}
		if err := c.receive(l, message.Bytes(), false); err != nil {
			return err
		}
		if err := c.moveIfReady(l); err != nil {
			return err
		}
	}
}

// Read notes the time, so that a long message on a slow line is not taken for silence.
func (l *line) Read(p []byte) (int, error) {
	l.hear()
	return l.body.Read(p)
}

func (l *line) hear() { l.heard.Store(int64(max(time.Since(l.opened), 1))) }

// watch cuts a silent line. It wakes once in nodeTime, however many messages come.
func (l *line) watch(silence func(spoken bool) time.Duration) {
	for wait := nodeTime; ; {
		select {
		case <-time.After(wait):
		case <-l.life.Done():
			return
		}
		heard := time.Duration(l.heard.Load())
		limit := silence(heard != 0)
		wait = min(heard+limit-time.Since(l.opened), nodeTime)
		if wait <= 0 {
			l.cut(lineError{fmt.Errorf("the connection was lost: nothing came from the server for %v", limit)})
			return
		}
	}
}
