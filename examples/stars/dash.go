package main

import (
	"errors"
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

// Dash asks for a burst of speed.
type Dash struct{}

// Winded is on a player who has dashed.
type Winded struct{ Until sim.Time }

// DashEnded is what a dash's timer carries.
type DashEnded struct{}

func dash(w *sim.World, player sim.Entity, _ Dash) error {
	if w.Now() < sim.Col[Winded](w).Get(player).Until {
		return errors.New("catch your breath first")
	}
	w.Add(player, motion.Speed{Max: 3 * walkingSpeed}, Winded{Until: w.Now().Add(2 * time.Second)})
	sim.After(w, player, 200*time.Millisecond, DashEnded{})
	return nil
}

func endDash(w *sim.World, player sim.Entity, _ DashEnded) {
	w.Add(player, motion.Speed{Max: walkingSpeed})
}
