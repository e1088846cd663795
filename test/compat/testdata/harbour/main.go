// Harbour is a game as it was written against version 1. It must build and run for good, and is never edited.
package main

import (
	"context"
	"embed"
	"log"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/test/compat/testdata/harbour/rules"
)

//go:embed web
var web embed.FS

func main() {
	orrery.Main(rules.Game, orrery.Options{
		Web: web, Route: rules.Route, Bot: row,
		Accounts:  orrery.Accounts{Authenticate: rules.Authenticate},
		Listeners: []orrery.Listener{orrery.Listen(keepLog)},
		Answerers: []orrery.Answerer{orrery.Answer(rules.Forecaster)},
	})
}

func keepLog(ctx context.Context, world sim.WorldID, entry rules.Entry) error {
	log.Println(orrery.DeliveryID(ctx), world, entry.Text)
	return nil
}

func row(ctx context.Context, c *client.Client) error {
	if err := c.Input(motion.Steering{X: 1}); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}
