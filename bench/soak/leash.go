package main

import (
	"context"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/examples/delve/rules"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// leash is how far into the wilds a bot goes. They are made as they are explored, and a bot that roamed freely would
// add to the database for weeks, which would hide a leak.
const leash = 700

// leashed ends a bot's play once it has strayed that far from the camp.
func leashed(bot client.Bot) client.Bot {
	camp := space.Vec{X: 1 << 14, Y: 1 << 14}
	return func(ctx context.Context, c *client.Client) error {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			for view, err := c.Next(ctx); err == nil; view, err = c.Next(ctx) {
				at, _ := client.Get[sim.Position](view, view.Self())
				if view.World().Kind == rules.WildsKind && at.Vec().Distance(camp) > leash {
					stop()
				}
			}
		}()
		if err := bot(ctx, c); ctx.Err() == nil {
			return err
		}
		return nil
	}
}
