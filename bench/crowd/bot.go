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

// tradingBot wanders, trades about once a second, and travels about every five.
func tradingBot(ctx context.Context, c *client.Client) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return wanderingBot(ctx, c) })
	group.Go(func() error { return commandEvery(ctx, c, time.Second, trades...) })
	group.Go(func() error { return commandEvery(ctx, c, 5*time.Second, Roam{}) })
	return group.Wait()
}

func commandEvery(ctx context.Context, c *client.Client, about time.Duration, choices ...any) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(about/2 + rand.N(about)):
		}
		switch err := c.Command(ctx, choices[rand.N(len(choices))]); codeOf(err) {
		case "rejected", "left", "lost": // There was nothing to drop, or the bot travelled, or the server restarted.
		default:
			if err != nil && ctx.Err() == nil {
				return err
			}
		}
	}
}

// trades are equally likely, so that many tokens stay on the ground, where they can fall asleep.
var trades = []any{PickUp{}, Drop{}, Hand{}}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return refusal.Code
	}
	return ""
}
