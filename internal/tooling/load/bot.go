package load

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/orrery/orrery/client"
)

// bot is one client, with its errors and measurements.
type bot struct {
	noDecode bool
	gaps     *histogram

	mu         sync.Mutex
	client     *client.Client
	err        error
	dropped    error // Why the client is reconnecting, or nil if it is not.
	reconnects int
	recording  bool
	lastUpdate time.Time
	longestGap time.Duration
	seen       int // The number of entities in view, summed over the samples.
	samples    int
}

func (b *bot) connect(ctx context.Context, config Config) *client.Client {
	config.Options.OnUpdate = b.updated
	config.Options.OnState = b.stateChanged
	config.Options.NoDecode = b.noDecode
	c, err := client.Connect(ctx, config.Game, config.URL, config.Options)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("a bot was not in its world within %v", connectTimeout)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.client, b.err = c, err
	return c
}

func (b *bot) play(ctx context.Context, c *client.Client, behave client.Bot) {
	defer c.Close()
	if behave != nil {
		if err := behave(ctx, c); err != nil && ctx.Err() == nil {
			b.mu.Lock()
			b.err = errors.Join(c.Err(), fmt.Errorf("a bot gave up: %w", err))
			b.mu.Unlock()
			return
		}
	}
	<-ctx.Done()
}

func (b *bot) stateChanged(state client.State, cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.dropped = cause
	if state == client.Connected {
		b.reconnects++
	}
}

func (b *bot) alive() bool { return b.failure() == nil }

func (b *bot) connected() bool { return b.alive() && b.client.State() == client.Connected }

func (b *bot) failure() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err != nil {
		return b.err
	}
	return b.client.Err()
}

func (b *bot) startRecording() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.recording = true
}

func (b *bot) updated() {
	now := time.Now()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.recording && !b.lastUpdate.IsZero() {
		gap := now.Sub(b.lastUpdate)
		b.gaps.add(gap)
		b.longestGap = max(b.longestGap, gap)
	}
	b.lastUpdate = now
}

// sample counts the entities that the bot sees now.
func (b *bot) sample() {
	if !b.noDecode && b.connected() {
		seen := len(b.client.View().Entities())
		b.seen += seen
		b.samples++
	}
}
