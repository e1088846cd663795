package main

import (
	"context"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

// bot is how each of the load command's players plays.
func bot(ctx context.Context, c *client.Client) error {
	for {
		view, err := c.Next(ctx)
		if err != nil {
			return err
		}
		if err := c.Input(towardsStar(view)); err != nil {
			return err
		}
	}
}

// towardsStar need not mind the distance: a steering longer than 1 is cut to 1.
func towardsStar(view *client.View) motion.Steering {
	from, _ := client.Get[sim.Position](view, view.Self())
	for star := range client.All[Star](view) {
		to, _ := client.Get[sim.Position](view, star)
		return motion.Steering{X: to.X - from.X, Y: to.Y - from.Y}
	}
	return motion.Steering{}
}
