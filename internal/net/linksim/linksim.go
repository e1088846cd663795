// Package linksim puts a simulated bad network under real sockets: it delays and drops UDP packets, and delays TCP as
// loss would. The same seed gives the same fate to the nth packet of the nth socket.
package linksim

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	maxRoundTrip = 2 * time.Second
	maxLoss      = 0.5
)

// Link is a network. A nil one is no simulation, and hands back the sockets that it is given.
type Link struct {
	RoundTrip time.Duration
	Jitter    time.Duration // each way takes half the round trip, plus or minus up to this
	Loss      float64       // the share of packets lost, each way
	Seed      uint64

	ways atomic.Uint64 // made so far
}

// UnmarshalText reads "150ms", "150ms,5%", "150ms,20ms" or "150ms,20ms,5%".
func (l *Link) UnmarshalText(text []byte) error {
	if err := l.parse(strings.Split(strings.ReplaceAll(string(text), " ", ""), ",")); err != nil {
		return fmt.Errorf("%q is not a link: %w; write a round trip and a loss, as in 150ms,5%%, or with jitter 150ms,20ms,5%%", text, err)
	}
	return nil
}

func (l *Link) parse(parts []string) (err error) {
	l.Jitter, l.Loss = 0, 0
	if percent, ok := strings.CutSuffix(parts[len(parts)-1], "%"); ok {
		l.Loss, err = strconv.ParseFloat(percent, 64)
		l.Loss /= 100
		if err != nil || !(l.Loss >= 0 && l.Loss <= maxLoss) {
			return fmt.Errorf("the loss must be from 0%% to %g%%", maxLoss*100)
		}
		parts = parts[:len(parts)-1]
	}
	if len(parts) < 1 || len(parts) > 2 {
		return errors.New("it needs one or two times")
	}
	l.RoundTrip, err = time.ParseDuration(parts[0])
	if err != nil || l.RoundTrip < 0 || l.RoundTrip > maxRoundTrip {
		return fmt.Errorf("the round trip must be from 0ms to %v", maxRoundTrip)
	}
	if len(parts) == 2 {
		l.Jitter, err = time.ParseDuration(parts[1])
		if err != nil || l.Jitter < 0 || l.Jitter > l.RoundTrip/2 {
			return errors.New("the jitter must be a time of at most half the round trip")
		}
	}
	return nil
}

// String is what UnmarshalText reads.
func (l *Link) String() string { return fmt.Sprintf("%v,%v,%.4g%%", l.RoundTrip, l.Jitter, l.Loss*100) }

// dice decide the fates of one direction of one socket.
type dice struct {
	link   *Link
	random *rand.Rand
}

func (l *Link) newDice() dice { return dice{l, rand.New(rand.NewPCG(l.Seed, l.ways.Add(1)))} }

func (d dice) lost() bool { return d.random.Float64() < d.link.Loss }

func (d dice) delay() time.Duration {
	return d.link.RoundTrip/2 + time.Duration((2*d.random.Float64()-1)*float64(d.link.Jitter))
}
