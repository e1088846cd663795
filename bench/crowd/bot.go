package main

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/space"
)

const inputPeriod = time.Second / 10

// wanderingBot sends its direction ten times a second, at a phase of its own, and picks a new one now and then.
func wanderingBot(ctx context.Context, c *client.Client) error {
	time.Sleep(rand.N(inputPeriod))
	ticker := time.NewTicker(inputPeriod)
	defer ticker.Stop()
	for angle := rand.Float64() * 2 * math.Pi; ctx.Err() == nil; <-ticker.C {
		if rand.N(10) == 0 {
			angle = rand.Float64() * 2 * math.Pi
		}
		if err := c.Input(motion.Steering(space.Heading(angle))); err != nil {
			return err
		}
	}
	return nil
}

// tradingBot wanders, and trades about once a second.
func tradingBot(ctx context.Context, c *client.Client) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return wanderingBot(ctx, c) })
	group.Go(func() error {
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(time.Second/2 + rand.N(time.Second)):
			}
			if err := c.Command(ctx, trades[rand.N(len(trades))]); err != nil && !rejected(err) && ctx.Err() == nil {
				return err
			}
		}
	})
	return group.Wait()
}

// trades are equally likely, so that many tokens stay on the ground, where they can fall asleep.
var trades = []any{PickUp{}, Drop{}, Hand{}}

// rejected reports that the game said no, as it does to a player who has nothing to drop.
func rejected(err error) bool {
	refusal, ok := errors.AsType[*client.Error](err)
	return ok && refusal.Code == "rejected"
}
