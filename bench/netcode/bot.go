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

// mill steps out and back, so that any number of bots stay on the spot where they arrived.
func mill(ctx context.Context, c *client.Client) error {
	for ctx.Err() == nil {
		way, length := space.Heading(rand.Float64()*2*math.Pi).Scale(0.2), 250*time.Millisecond+rand.N(500*time.Millisecond)
		for _, sign := range []float64{1, -1} {
			if err := c.Input(motion.Steering(way.Scale(sign))); err != nil {
				return err
			}
			time.Sleep(length)
		}
	}
	return nil
}
