package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// customer is a player who comes back after each kill, and remembers what the server told them.
type customer struct {
	random *rand.Rand
	token  string
	player sim.PlayerID

	answered int          // the trades that the save must hold
	unsure   int          // 1 if a trade was sent, and the kill came before its answer
	lastSeen *client.View // nil if they did not get in
}

// visit plays until the connection ends, with trades back to back or with none. It calls step for each update.
func (c *customer) visit(ctx context.Context, game sim.Game, url string, trading bool, step func()) error {
	conn, err := client.Connect(ctx, game, url, client.Options{Token: c.token, OnUpdate: step})
	if err != nil {
		return err
	}
	defer func() {
		conn.Close()
		c.lastSeen = conn.View()
	}()
	view := conn.View()
	if trader, _ := client.Get[Trader](view, view.Self()); int(trader.Trades) != c.answered || c.token != "" && conn.Player() != c.player {
		return &client.Error{Reason: fmt.Sprintf("%s left with %d trades, and is back as %s with %d", c.player, c.answered, conn.Player(), trader.Trades)}
	}
	c.token, c.player = conn.Token(), conn.Player()
	if err := conn.Input(motion.Steering(space.Heading(c.random.Float64() * 2 * math.Pi))); err != nil {
		return err
	}
	for trading {
		c.unsure = 1
		if err := conn.Command(ctx, trades[c.random.IntN(len(trades))]); err == nil {
			c.answered++
		} else if !rejected(err) {
			return err
		}
	}
	<-conn.Done()
	return conn.Err()
}
