package rpc

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/cluster/bus"
	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/internal/server/messaging"
	"github.com/orrery/orrery/internal/storage/store"
)

// Everyone stands for all the other nodes in Client.Tell.
const Everyone = store.NodeID(bus.Everyone)

// Client makes calls to other nodes. Any goroutine may use it.
type Client struct {
	*bus.Bus
	log  *logging.Log
	down atomic.Bool
}

// Dial connects to NATS. The client must be closed.
func Dial(url string, log *logging.Log) (_ *Client, err error) {
	c := &Client{log: log}
	c.Bus, err = bus.Dial(url, c.onChange)
	return c, err
}

// Down reports whether NATS is known to be out of reach.
func (c *Client) Down() bool { return c.down.Load() }

func (c *Client) onChange(err error) {
	if err != nil && !errors.Is(err, bus.ErrDown) {
		// This is no outage, and no reconnection will follow to end one.
		c.log.Limited(slog.LevelWarn, "messages between nodes were lost", "", "error", err)
		return
	}
	isDown := err != nil
	switch wasDown := c.down.Swap(isDown); {
	case isDown && !wasDown:
		const message = "NATS cannot be reached; play goes on, " +
			"but queues, lists, requests and posts that are not Durable stay on this node"
		c.log.Limited(slog.LevelWarn, message, "", "error", err)
	case wasDown && !isDown:
		c.log.Limited(slog.LevelInfo, "NATS can be reached again", "")
	}
}

// Tell sends a call that wants no answer. It never waits.
func (c *Client) Tell(node store.NodeID, call Call) {
	_ = c.Bus.Tell(int64(node), call.Encode()) // Any call may be lost.
}

// Ask sends a call and waits for its answer.
func (c *Client) Ask(ctx context.Context, node store.NodeID, call Call) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, messaging.LongestRequest)
	defer cancel()
	deadline, _ := ctx.Deadline()
	call.Within = time.Until(deadline)
	text, err := c.Bus.Ask(ctx, int64(node), call.Encode())
	if err != nil {
		return Answer{}, err
	}
	return DecodeAnswer(text)
}

// AskEach sends each node its call, all at once. It returns the answers that come in time, and why the
// others did not.
func (c *Client) AskEach(
	ctx context.Context, within time.Duration, calls map[store.NodeID]Call,
) (answers map[store.NodeID]Answer, failures map[store.NodeID]error) {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	answers = map[store.NodeID]Answer{}
	failures = map[store.NodeID]error{}
	var mu sync.Mutex
	var group sync.WaitGroup
	for node, call := range calls {
		group.Go(func() {
			answer, err := c.Ask(ctx, node, call)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failures[node] = err
			} else {
				answers[node] = answer
			}
		})
	}
	group.Wait()
	return answers, failures
}
