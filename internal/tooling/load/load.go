// Package load plays a game with many bots at once, and reports how well they were served.
package load

import (
	"cmp"
	"context"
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
	Decode  int // how many bots read their updates, or 0 for all
	For     time.Duration
	// Progress is told how things stand, about once a second.
	Progress func(line string)
}

// Run connects the bots, lets them play, and sums up. It stops early if ctx ends. The error is the first that a bot met.
func Run(ctx context.Context, config Config) (Report, error) {
	config.Options.Transport = cmp.Or(config.Options.Transport, client.WebSocket) // a bot never falls back
	playing, stop := context.WithCancel(context.WithoutCancel(ctx))               // the bots stay until they are counted
	defer stop()
	joinBy, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	var joined, ended sync.WaitGroup
	bots, gaps := make([]*bot, config.Players), &histogram{}
	for i := range bots {
		bots[i] = &bot{gaps: gaps, noDecode: config.Decode > 0 && i*config.Decode%len(bots) >= config.Decode} // spread evenly
		joined.Add(1)
		ended.Go(func() {
			// A few bots need not wait long, and many must not all arrive at once.
			pause(joinBy, min(rampTime/time.Duration(len(bots)), 10*time.Millisecond)*time.Duration(i))
			c := bots[i].connect(joinBy, config)
			joined.Done()
			if c != nil {
				bots[i].play(playing, c, config.Bot)
			}
		})
	}
	joined.Wait()

	began := time.Now()
	for _, b := range bots {
		b.startRecording()
	}
	for left := config.For; left > 0 && ctx.Err() == nil && count(bots, (*bot).alive) > 0; left = config.For - time.Since(began) {
		config.Progress(fmt.Sprintf("%d of %d bots playing, %v to go", count(bots, (*bot).connected), len(bots), left.Round(time.Second)))
		pause(ctx, min(left, samplePause))
		for _, b := range bots {
			b.sample()
		}
	}
	report, err := summarise(bots, gaps, began, time.Now())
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

func count(bots []*bot, is func(*bot) bool) (n int) {
	for _, b := range bots {
		if is(b) {
			n++
		}
	}
	return n
}
