package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

// ending is how a visit ends.
type ending int

const (
	leaving   ending = iota // with a goodbye
	returning               // likewise, having lost the connection half way and come back
	hangingUp               // the socket is closed
	vanishing               // nothing more is sent, and the socket stays open
	endings
)

// crowd keeps some bots in the game, each of which is replaced when its visit ends.
type crowd struct {
	game   sim.Game
	bot    client.Bot
	url    string
	stay   time.Duration
	guests int

	mu           sync.Mutex
	absent       []string // the tokens of the guests who are not playing; "" for one who never has
	visits       [endings]int
	datagrams    int // visits by WebTransport
	failures     int
	firstFailure error
}

func newCrowd(game sim.Game, bot client.Bot, url string, guests int, stay time.Duration) *crowd {
	return &crowd{game: game, bot: bot, url: url, stay: stay, guests: guests, absent: make([]string, guests)}
}

// play lets the bots in, and returns what makes them go.
func (c *crowd) play(ctx context.Context, players int) (leave func()) {
	ctx, cancel := context.WithCancel(ctx)
	var bots sync.WaitGroup
	for range players {
		bots.Go(func() {
			for pause(ctx, rand.N(time.Second)); ctx.Err() == nil; pause(ctx, rand.N(time.Second)) {
				end, transport := rand.N(endings), client.WebSocket
				if rand.N(4) == 0 {
					transport = client.WebTransport
				}
				token, err := c.visit(ctx, c.takeGuest(), transport, end)
				c.record(token, transport, end, err)
			}
		})
	}
	return func() { cancel(); bots.Wait() }
}

// takeGuest picks at random, so that some come back within their grace, or while their last connection seems alive.
func (c *crowd) takeGuest() (token string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.guests > 0 {
		i, last := rand.N(len(c.absent)), len(c.absent)-1
		token, c.absent[i] = c.absent[i], c.absent[last]
		c.absent = c.absent[:last]
	}
	return token
}

func (c *crowd) record(token string, transport client.Transport, end ending, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.guests > 0 {
		c.absent = append(c.absent, token)
	}
	c.visits[end]++
	if transport == client.WebTransport {
		c.datagrams++
	}
	if err != nil {
		c.failures++
		if c.failures == 1 {
			c.firstFailure = fmt.Errorf("by %s: %w", transport, err)
		}
	}
}

// visit plays for a while, and returns the guest's token.
func (c *crowd) visit(ctx context.Context, token string, transport client.Transport, end ending) (string, error) {
	var l line
	options := l.options()
	options.Token, options.Transport = token, transport
	joinBy, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	player, err := client.Connect(joinBy, c.game, c.url, options)
	if err != nil {
		return token, err
	}
	defer player.Close()
	stay := time.Second + rand.N(2*c.stay)
	if end == returning {
		defer time.AfterFunc(stay/2, l.cut).Stop()
	}
	playing, stop := context.WithTimeout(ctx, stay)
	defer stop()
	if err := c.bot(playing, player); err != nil && playing.Err() == nil {
		return player.Token(), err
	}
	if end == hangingUp || end == vanishing {
		l.abandon(end == vanishing)
	}
	return player.Token(), nil
}

// String and err are for when the bots have gone.
func (c *crowd) String() string {
	return fmt.Sprintf("Visits: %d left, %d left after a reconnection, %d hung up, %d vanished. %d were by WebTransport, and %d failed.",
		c.visits[leaving], c.visits[returning], c.visits[hangingUp], c.visits[vanishing], c.datagrams, c.failures)
}

func (c *crowd) err() error {
	if c.failures > 0 {
		return fmt.Errorf("%d visits failed, the first %w", c.failures, c.firstFailure)
	}
	return nil
}
