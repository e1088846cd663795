package main

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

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
