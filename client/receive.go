package client

import (
	"errors"

	"github.com/orrery/orrery/internal/net/replica"
)

// receive takes one of the server's messages. An error ends the connection.
func (c *Client) receive(l *line, message []byte, datagram bool) error {
	l.receiving.Lock()
	defer l.receiving.Unlock()
	if l.dismissed {
		return nil
	}
	outcome, arrived, err := c.apply(message, datagram)
	if outcome.Landmark {
		l.landmark.Store(true)
		l.rouse()
	}
	if goodbye := outcome.Goodbye; goodbye != nil {
		l.dismissed = true
		c.deliver(outcome.Notices) // those that waited for a frame which was lost or overtaken
		return &Error{Code: string(goodbye.Code), Reason: goodbye.Reason, Retry: goodbye.Retry}
	}
	if c.Err() != nil {
		return err // only the answer to a leave is awaited
	}
	c.deliver(outcome.Notices)
	if said := outcome.Announcement; said != nil && c.options.OnAnnouncement != nil {
		c.options.OnAnnouncement(said.Text)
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

func (c *Client) deliver(notices []replica.Notice) {
	for _, notice := range notices {
		switch {
		case c.Err() != nil:
		case notice.Value != nil:
			c.handlers.deliver(notice, !c.hasPlayed())
		default:
			c.answer(notice)
		}
	}
}

// apply also reports whether this was the connection's first frame.
func (c *Client) apply(message []byte, datagram bool) (outcome replica.Outcome, arrived bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if datagram {
		outcome = c.replica.ReceiveDatagram(message)
	} else {
		outcome, err = c.replica.Receive(message)
	}
	c.sendDue()
	if outcome.Updated {
		arrived, c.playing = !c.playing, true
		c.view = nil
		if c.updated != nil {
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
		answer <- commandError(result.Code, result.Reason)
	}
}
