package client

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/internal/replica"
	"github.com/orrery/orrery/internal/wire"
)

// send writes the message that compose makes while it holds mu. If the write fails, the reader ends the client.
func (c *Client) send(compose func() ([]byte, error)) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.mu.Lock()
	var message []byte
	err := c.err
	if err == nil {
		message, err = compose()
	}
	c.mu.Unlock()
	if err != nil {
		return err
	}
	c.lastSent = time.Now()
	if err := c.socket.Write(context.Background(), websocket.MessageBinary, message); err != nil {
		return fmt.Errorf("the connection was lost: %w", err)
	}
	return nil
}

// beat acknowledges whenever nothing else has for a while.
func (c *Client) beat() {
	timer := time.NewTimer(heartbeat)
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
		case <-c.done:
			return
		}
		c.sending.Lock()
		wait := heartbeat - time.Since(c.lastSent)
		c.sending.Unlock()
		if wait <= 0 {
			_ = c.send(func() ([]byte, error) { return c.replica.Ack(), nil })
			wait = heartbeat
		}
		timer.Reset(wait)
	}
}

func (c *Client) read() {
	dead := time.AfterFunc(deadTime, func() {
		c.end(fmt.Errorf("the connection was lost: nothing came from the server for %v", deadTime))
		_ = c.socket.CloseNow()
	})
	defer dead.Stop()
	var message bytes.Buffer
	for {
		dead.Reset(deadTime)
		message.Reset()
		_, reader, err := c.socket.Reader(context.Background())
		if err == nil {
			_, err = message.ReadFrom(reader)
		}
		if err != nil {
			err = fmt.Errorf("the connection was lost: %w", err)
		} else {
			err = c.receive(message.Bytes())
		}
		if err != nil {
			c.end(err)
			_ = c.socket.CloseNow()
			return
		}
	}
}

func (c *Client) receive(message []byte) error {
	outcome, err := c.apply(message)
	if goodbye := outcome.Goodbye; goodbye != nil {
		return &Error{Code: string(goodbye.Code), Reason: goodbye.Reason, Retry: goodbye.Retry}
	}
	for _, notice := range outcome.Notices {
		if notice.Value != nil {
			c.handlers.deliver(notice)
			continue
		}
		var result error
		if notice.Error != "" {
			result = &Error{Code: "rejected", Reason: notice.Error}
		}
		c.mu.Lock()
		c.answer(notice.Command, result)
		c.mu.Unlock()
	}
	if outcome.Updated && c.onUpdate != nil {
		c.onUpdate()
	}
	return err
}

func (c *Client) apply(message []byte) (replica.Outcome, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.view == nil && !wire.IsUpdate(message) { // if this is an enter, the old world stays in view until the new one is
		c.view = (*View)(c.replica.View())
	}
	outcome, err := c.replica.Receive(message)
	if outcome.Entered {
		for number := range c.pending {
			c.answer(number, &Error{Code: "rolledBack", Reason: "the world was rolled back before the command was answered"})
		}
	}
	if refused := outcome.Refused; refused != nil {
		c.answer(refused.Command, &Error{Code: string(refused.Code), Reason: refused.Reason})
	}
	if outcome.Updated {
		if c.view = nil; c.updated != nil {
			close(c.updated)
			c.updated = nil
		}
		select {
		case <-c.inView:
		default:
			close(c.inView)
		}
	}
	return outcome, err
}

// answer is called with mu held.
func (c *Client) answer(command uint64, result error) {
	if answer := c.pending[command]; answer != nil {
		answer <- result
		delete(c.pending, command)
	}
}
