package compat_test

import (
	"context"
	"slices"
	"strings"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/test/compat/testdata/harbour/rules"
)

// The voyages are the part of the fixtures that starts from port/1: queues, matches, private worlds and requests.

// fickleForecaster answers only for the first day, so that a question about another stays pending.
var fickleForecaster = orrery.Answer(func(ctx context.Context, from sim.WorldID, q rules.Question) (rules.Forecast, error) {
	if q.Day != 1 {
		<-ctx.Done()
		return rules.Forecast{}, ctx.Err()
	}
	return rules.Forecaster(ctx, from, q)
})

// playVoyages leaves Fay and Gus in a match, Hal in a queue and Ivy in a private world. It returns Hal, and Ivy's invitation.
func playVoyages(s *server) (hal sailor, invitation string) {
	hal = s.join("port/1", "ticket-hal")
	must(s.t, hal.Input(motion.Steering{X: 1}))
	hal.await("his rowing", true, func(v *client.View) any { return own[sim.Position](v).X > 41 })
	hal = s.join("port/1", "ticket-hal") // which releases the first client's input
	hal.order(rules.Ask, "")
	hal.await("the reply", "fair", forecast)
	hal.order(rules.Sail, "regatta/match:OVER")
	hal.await("the setback", 1, func(v *client.View) any { return client.Res[rules.Almanac](v).Bells.Len() })
	must(s.t, s.PostTo(s.ctx, hal.Player(), rules.Parcel{Name: "rope"}))
	hal.await("the post", sim.ListOf("rope"), func(v *client.View) any { return own[rules.Sailor](v).Parcels })
	_, err := orrery.Request[rules.Forecast](s.ctx, s.Server, sim.WorldID{Kind: "port", Key: "1"}, rules.Question{Day: 3})
	must(s.t, err)

	fay, gus := s.join("port/2", "ticket-fay"), s.join("port/1", "ticket-gus")
	fay.sail(rules.Sail, "port/1", "port/1") // so that her home is not where Route would send her
	fay.order(rules.Race, "fast")
	gus.sail(rules.Race, "fast", "regatta/match:")
	fay.arrive("regatta/match:")
	ivy := s.join("port/1", "ticket-ivy")
	ivy.sail(rules.Host, "", "regatta/invite:")
	for _, p := range []sailor{fay, gus, ivy} {
		p.order(rules.Sign, strings.TrimPrefix(string(p.Player()), "account:"))
	}
	hal.order(rules.Race, "slow")
	hal.order(rules.Promise, "")
	hal.order(rules.Ship, "regatta/match:OVER") // which nobody will handle, so it stays in the store
	return hal, strings.TrimPrefix(ivy.View().World().Key, "invite:")
}

func wantVoyages(s *server, held logins) {
	hal := s.join("port/1", "ticket-hal")
	ticket := own[sim.Queued](hal.View())
	same(s.t, "his ticket", []any{ticket.Queue, ticket.Mode, ticket.Rating, ticket.Leader}, []any{"race", "slow", 1500.5, hal.View().Self()})
	hal.await("the request that was pending", "none for day 2", forecast)
	hal.order(rules.Recant, "") // which fails unless his errand still names a timer
	s.join("port/1", "ticket-jan").sail(rules.Race, "slow", "regatta/match:")
	hal.arrive("regatta/match:")

	fay := s.join("port/2", "ticket-fay")
	same(s.t, "those in her match", sailors(fay.View()), []string{"fay", "gus"})
	character, err := s.Character(s.ctx, fay.Player())
	must(s.t, err)
	terms, _ := orrery.Get[sim.Matched](character)
	same(s.t, "its terms", []string{terms.Queue, terms.Mode}, []string{"race", "fast"})
	fay.sail(rules.Retire, "", "port/1")

	kim, err := s.connect(s.url, "", client.Options{Params: map[string]string{"code": held.Invitation}})
	must(s.t, err)
	same(s.t, "those in the private world", sailors(kim.View()), []string{"", "ivy"})
}

func forecast(v *client.View) any { return client.Res[rules.Almanac](v).Forecast }

func sailors(v *client.View) (names []string) {
	for _, each := range all[rules.Sailor](v) {
		names = append(names, each.Name)
	}
	slices.Sort(names)
	return names
}
