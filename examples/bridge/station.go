package main

import (
	"errors"
	"fmt"

	"github.com/orrery/orrery/sim"
)

// Role is a player's job.
type Role uint8

// The roles.
const (
	Damage Role = iota
	Security
	Medical
	Director
)

// Station is a role on a simulator, and the component of a player who sits there. The director's has no simulator.
type Station struct {
	Simulator sim.Entity
	Role      Role
}

type (
	// Sit takes a station. Any number may share one, but there is one director.
	Sit struct{ Station Station }
	// Stand goes back to the lobby.
	Stand struct{}
)

var (
	seatedOn = sim.IndexBy(func(s Station) sim.Entity { return s.Simulator })
	chair    = Station{Role: Director}
)

func (s Station) group() string     { return fmt.Sprint(s.Simulator, "/", s.Role) }
func aboard(ship sim.Entity) string { return fmt.Sprint(ship) }

// seenBy shows an entity to some groups, and to the director.
func seenBy(groups ...string) sim.Audience {
	return sim.Audience{Groups: sim.ListOf(groups...).Append(chair.group())}
}

func toLobby(w *sim.World, player sim.Entity) {
	sim.Col[Station](w).Remove(player)
	w.Add(player, sim.Viewer{Groups: sim.ListOf("lobby")}, seenBy())
}

func stand(w *sim.World, player sim.Entity, _ Stand) error {
	toLobby(w, player)
	return nil
}

func sit(w *sim.World, player sim.Entity, c Sit) error {
	if c.Station == chair {
		for _, director := range seatedOn.Find(w, 0) {
			if director != player && w.Connected(director) {
				return errors.New("someone else is directing")
			}
			toLobby(w, director)
		}
	} else if c.Station.Role == Director || !sim.Col[Simulator](w).Has(c.Station.Simulator) {
		return errors.New("there is no such station")
	}
	w.Add(player, c.Station, sim.Viewer{Groups: sim.ListOf(c.Station.group(), aboard(c.Station.Simulator))})
	return nil
}
