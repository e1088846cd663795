package client

import (
	"errors"

	"github.com/orrery/orrery/internal/replica"
)

// receive takes one of the server's messages. An error ends the connection.
func (c *Client) receive(message []byte) error {
	outcome, arrived, err := c.apply(message)
	if goodbye := outcome.Goodbye; goodbye != nil {
		return &Error{Code: string(goodbye.Code), Reason: goodbye.Reason, Retry: goodbye.Retry}
	}
	if c.Err() != nil {
		return err // only the answer to a leave is awaited
	}
	for _, notice := range outcome.Notices {
		if notice.Value != nil {
			c.handlers.deliver(notice)
		} else {
			c.answer(notice)
		}
	}
	if arrived {
		c.arrive()
	}
	if outcome.Updated && c.options.OnUpdate != nil {
		c.options.OnUpdate()
	}
	if mismatch, ok := errors.AsType[replica.MismatchError](err); ok {
		return &Error{Code: "reload", Reason: mismatch.Error()}
	}
	return err
}

// apply also reports whether this was the connection's first frame.
func (c *Client) apply(message []byte) (outcome replica.Outcome, arrived bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	outcome, err = c.replica.Receive(message)
	for _, again := range outcome.Send {
		c.send(again)
	}
	if outcome.Updated {
		arrived, c.playing = !c.playing, true
		if c.view = nil; c.updated != nil {
			close(c.updated)
			c.updated = nil
		}
	}
	return outcome, arrived, err
}

func (c *Client) answer(result replica.Notice) {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.pending[result.Command]
	delete(c.pending, result.Command)
	switch {
	case answer == nil:
	case result.Code == "":
		answer <- nil
	default:
		answer <- &Error{Code: string(result.Code), Reason: result.Reason}
	}
}
