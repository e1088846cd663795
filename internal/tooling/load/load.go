// Package load plays a game with many bots at once, and reports how well they were served.
package load

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

const (
	rampTime       = 2 * time.Second // The bots' starts are spread over at most this time.
	connectTimeout = 5 * time.Second // All bots must have joined within this time.
	samplePause    = time.Second     // The time between two samples of a bot's view.
)

// Config says what to run.
type Config struct {
	Game    sim.Game
	Bot     client.Bot // If Bot is nil, the bots only watch.
	URL     string
	Options client.Options
	Players int
	Decode  int // The number of bots that decode their updates, or 0 for all.
	For     time.Duration
	// Progress is given a status line about once a second.
	Progress func(line string)
}

// Run connects the bots, lets them play, and reports on the run. It stops early if ctx ends. The
// error is the first that any bot had.
func Run(ctx context.Context, config Config) (Report, error) {
	// The bots stay connected until they have been counted, even after ctx ends.
	playing, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	joinBy, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()

	var joined, ended sync.WaitGroup
	gaps := &histogram{}
	bots := make([]*bot, config.Players)
	for i := range bots {
		bots[i] = &bot{gaps: gaps, noDecode: !config.decodes(i)}
		joined.Add(1)
		ended.Go(func() {
			pause(joinBy, config.startDelay(i))
			c := bots[i].connect(joinBy, config)
			joined.Done()
			if c != nil {
				bots[i].play(playing, c, config.Bot)
			}
		})
	}
	joined.Wait()

	began := time.Now()
	measure(ctx, config, bots, began)
	report, err := summarise(bots, gaps, began, time.Now())
	stop()
	ended.Wait()
	return report, err
}

// decodes reports whether bot i decodes its updates. Those that do are spread evenly.
func (c Config) decodes(i int) bool {
	return c.Decode <= 0 || i*c.Decode%c.Players < c.Decode
}

// startDelay returns how long bot i waits to connect. A few bots start quickly, and many are spread
// over rampTime.
func (c Config) startDelay(i int) time.Duration {
	return min(rampTime/time.Duration(c.Players), 10*time.Millisecond) * time.Duration(i)
}

// measure samples the bots until their time is up, ctx ends, or all have failed.
func measure(ctx context.Context, config Config, bots []*bot, began time.Time) {
	for _, b := range bots {
		b.startRecording()
	}
	left := config.For
	for left > 0 && ctx.Err() == nil && count(bots, (*bot).alive) > 0 {
		config.Progress(fmt.Sprintf("%d of %d bots playing, %v to go",
			count(bots, (*bot).connected), len(bots), left.Round(time.Second)))
		pause(ctx, min(left, samplePause))
		for _, b := range bots {
			b.sample()
		}
		left = config.For - time.Since(began)
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func count(bots []*bot, is func(*bot) bool) (n int) {
	for _, b := range bots {
		if is(b) {
			n++
		}
	}
	return n
}
