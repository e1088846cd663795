// Package linksim puts a simulated bad network under real sockets: it delays and drops UDP packets,
// and delays TCP as loss would. The same seed gives the same loss and delay to the nth packet of
// the nth socket.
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

// Network describes a simulated network. A nil *Network simulates nothing, and returns the sockets
// that it is given.
type Network struct {
	RoundTrip time.Duration
	Jitter    time.Duration // Each direction takes half the round trip, plus or minus up to this.
	Loss      float64       // The fraction of packets that are lost in each direction.
	Seed      uint64

	directions atomic.Uint64 // Counts the randomizers, so that each gets its own sequence.
}

// UnmarshalText reads "150ms", "150ms,5%", "150ms,20ms" or "150ms,20ms,5%".
func (n *Network) UnmarshalText(text []byte) error {
	parts := strings.Split(strings.ReplaceAll(string(text), " ", ""), ",")
	if err := n.parse(parts); err != nil {
		return fmt.Errorf("%q is not a link: %w; write a round trip and a loss, "+
			"as in 150ms,5%%, or with jitter 150ms,20ms,5%%", text, err)
	}
	return nil
}

func (n *Network) parse(parts []string) (err error) {
	n.Jitter, n.Loss = 0, 0
	if percent, ok := strings.CutSuffix(parts[len(parts)-1], "%"); ok {
		n.Loss, err = strconv.ParseFloat(percent, 64)
		n.Loss /= 100
		if err != nil || !(n.Loss >= 0 && n.Loss <= maxLoss) {
			return fmt.Errorf("the loss must be from 0%% to %g%%", maxLoss*100)
		}
		parts = parts[:len(parts)-1]
	}
	if len(parts) < 1 || len(parts) > 2 {
		return errors.New("it needs one or two times")
	}
	n.RoundTrip, err = time.ParseDuration(parts[0])
	if err != nil || n.RoundTrip < 0 || n.RoundTrip > maxRoundTrip {
		return fmt.Errorf("the round trip must be from 0ms to %v", maxRoundTrip)
	}
	if len(parts) == 2 {
		n.Jitter, err = time.ParseDuration(parts[1])
		if err != nil || n.Jitter < 0 || n.Jitter > n.RoundTrip/2 {
			return errors.New("the jitter must be a time of at most half the round trip")
		}
	}
	return nil
}

// String returns the form that UnmarshalText reads.
func (n *Network) String() string {
	return fmt.Sprintf("%v,%v,%.4g%%", n.RoundTrip, n.Jitter, n.Loss*100)
}

// randomizer decides the loss and the delay of the packets in one direction of one socket.
type randomizer struct {
	network *Network
	random  *rand.Rand
}

func (n *Network) newRandomizer() randomizer {
	return randomizer{n, rand.New(rand.NewPCG(n.Seed, n.directions.Add(1)))}
}

func (r randomizer) lost() bool { return r.random.Float64() < r.network.Loss }

func (r randomizer) delay() time.Duration {
	return r.network.RoundTrip/2 + time.Duration((2*r.random.Float64()-1)*float64(r.network.Jitter))
}
