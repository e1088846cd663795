package client

import (
	"errors"

	"github.com/orrery/orrery/internal/net/replica"
)

// receive handles one message or datagram from the server, and calls the game's handlers. An error
// ends the connection.
func (c *Client) receive(conn *connection, message []byte, datagram bool) error {
	conn.receiving.Lock()
	defer conn.receiving.Unlock()
	if conn.gotGoodbye {
		return nil
	}
	outcome, firstFrame, err := c.apply(conn, message, datagram)
	if outcome.Keyframe {
		conn.keyframe.Store(true)
		conn.wakeWriter()
	}
	if goodbye := outcome.Goodbye; goodbye != nil {
		conn.gotGoodbye = true
		c.deliver(outcome.Reliables) // These were waiting for a frame that will not come now.
		return &Error{Code: string(goodbye.Code), Reason: goodbye.Reason, Retry: goodbye.Retry}
	}
	if c.Err() != nil {
		return err // The client is closed, and only waits for the server to confirm its leave.
	}
	c.deliver(outcome.Reliables)
	if said := outcome.Announcement; said != nil && c.options.OnAnnouncement != nil {
		c.options.OnAnnouncement(said.Text)
	}
	if firstFrame {
		c.onFirstFrame()
	}
	if outcome.Updated && c.options.OnUpdate != nil {
		c.options.OnUpdate()
	}
	if mismatch, ok := errors.AsType[replica.MismatchError](err); ok {
		return &Error{Code: "reload", Reason: mismatch.Error()}
	}
	return err
}

// deliver passes messages to their handlers, and results to the commands that wait for them.
func (c *Client) deliver(reliables []replica.ReliableMessage) {
	for _, reliable := range reliables {
		switch {
		case c.Err() != nil: // The client has ended, possibly in an earlier handler.
		case reliable.Value != nil:
			c.handlers.deliver(reliable, !c.hasPlayed())
		default:
			c.answer(reliable)
		}
	}
}

// apply passes a message to the replica. firstFrame says that it brought the connection's first
// frame.
func (c *Client) apply(
	conn *connection, message []byte, datagram bool,
) (outcome replica.Outcome, firstFrame bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if datagram {
		outcome = c.replica.ReceiveDatagram(message)
	} else {
		outcome, err = c.replica.Receive(message)
	}
	if outcome.Offer != nil {
		c.answerOffer(conn, outcome.Offer)
	}
	if outcome.Stalled && !conn.leaving.Load() {
		c.send(c.replica.Ack())
	}
	c.sendDue()
	if outcome.Updated {
		firstFrame = !c.playing
		c.playing = true
		c.view = nil
		if c.updated != nil {
			close(c.updated)
			c.updated = nil
		}
	}
	return outcome, firstFrame, err
}

// answer passes a result to the call of Command that waits for it.
func (c *Client) answer(result replica.ReliableMessage) {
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
