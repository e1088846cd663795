// Package load plays a game with many bots at once, and reports how well they were served.
package load

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

const (
	rampTime    = 2 * time.Second // over which the bots start
	connectTime = 5 * time.Second // by when they must all be in
	samplePause = time.Second     // between two looks at a bot's view
)

// Config says what to run.
type Config struct {
	Game    sim.Game
	Bot     client.Bot // if nil, the bots only watch
	URL     string
	Options client.Options
	Players int
	For     time.Duration
	// Progress is told how things stand, about once a second.
	Progress func(line string)
}

// Run connects the bots, lets them play, and sums up. It stops early if ctx ends. The error is the first that a bot met.
func Run(ctx context.Context, config Config) (Report, error) {
	playing, stop := context.WithCancel(context.WithoutCancel(ctx)) // the bots stay until they are counted
	defer stop()
	joinBy, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	var joined, ended sync.WaitGroup
	bots := make([]*bot, config.Players)
	for i := range bots {
		bots[i] = &bot{}
		joined.Add(1)
		ended.Go(func() {
			// A few bots need not wait long, and many must not all arrive at once.
			pause(joinBy, min(rampTime/time.Duration(len(bots)), 10*time.Millisecond)*time.Duration(i))
			c := bots[i].connect(joinBy, config)
			if joined.Done(); c != nil {
				bots[i].play(playing, c, config.Bot)
			}
		})
	}
	joined.Wait()

	began := time.Now()
	for _, b := range bots {
		b.startRecording()
	}
	for left := config.For; left > 0 && ctx.Err() == nil && connected(bots) > 0; left = config.For - time.Since(began) {
		config.Progress(fmt.Sprintf("%d of %d bots playing, %v to go", connected(bots), len(bots), left.Round(time.Second)))
		pause(ctx, min(left, samplePause))
		for _, b := range bots {
			b.sample()
		}
	}
	report, err := summarise(bots, began, time.Now())
	stop()
	ended.Wait()
	return report, err
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func connected(bots []*bot) (count int) {
	for _, b := range bots {
		if b.failure() == nil {
			count++
		}
	}
	return count
}

// bot is one client and what it has met.
type bot struct {
	mu         sync.Mutex
	client     *client.Client
	err        error
	recording  bool
	lastUpdate time.Time
	gaps       histogram
	seen       int // entities, summed over the samples
	samples    int
}

func (b *bot) connect(ctx context.Context, config Config) *client.Client {
	config.Options.OnUpdate = b.updated
	c, err := client.Connect(ctx, config.Game, config.URL, config.Options)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("a bot was not in its world within %v", connectTime)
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
		b.gaps.add(now.Sub(b.lastUpdate))
	}
	b.lastUpdate = now
}

func (b *bot) sample() {
	if b.failure() == nil {
		seen := len(b.client.View().Entities())
		b.seen, b.samples = b.seen+seen, b.samples+1
	}
}
