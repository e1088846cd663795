package main

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

// play is a bot for the load command. It directs if nobody does, and otherwise takes any station.
func play(ctx context.Context, c *client.Client) error {
	r := rand.New(rand.NewPCG(rand.Uint64(), 0))
	for {
		// Bots share stations, so one may find that another has just taken its officer.
		err := c.Command(ctx, decide(r, c.View()))
		if refusal, ok := errors.AsType[*client.Error](err); err != nil && (!ok || refusal.Code != "rejected") {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(rand.N(time.Second)):
		}
	}
}

func decide(r *rand.Rand, v *client.View) any {
	station, seated := client.Get[Station](v, v.Self())
	team, _ := anyOf[Team](r, v)
	officer, _ := anyOf[Officer](r, v)
	ship, ships := anyOf[Simulator](r, v)
	system, _ := anyOf[System](r, v)
	room, _ := anyOf[Room](r, v)
	fault, _ := anyOf[Fault](r, v)
	trouble, _ := client.Get[Fault](v, fault)
	switch {
	case !seated:
		return oneOf[any](r, Sit{chair}, Sit{Station{ship, oneOf(r, Damage, Security, Medical)}})
	case station == chair && ships < 8:
		return Launch{"Trainer"}
	case station == chair:
		return oneOf(r, Strike{system, Damage, 40}, Strike{room, Security, 30}, Strike{room, Medical, 30})
	case team == 0:
		return FormTeam{}
	}
	send := EditTeam{team, Changes{Location: sim.Some(cmp.Or(trouble.Room, room)), Priority: sim.Some(Priority(r.IntN(4)))}}
	return oneOf[any](r, send, send, FormTeam{}, AddOfficer{team, officer}, RemoveOfficer{team, officer}, ClearTeam{team}, Stand{})
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// anyOf returns a random entity that has a T, or 0, and how many there are.
func anyOf[T any](r *rand.Rand, v *client.View) (chosen sim.Entity, count int) {
	for e := range client.All[T](v) {
		count++
		if r.IntN(count) == 0 {
			chosen = e
		}
	}
	return chosen, count
}
