package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/orrery/orrery/sim"
)

const maxSimulators = 50

type (
	// Launch makes a simulator.
	Launch struct {
		Name string `orrery:"max=40"`
	}
	// Retire ends a simulator, with all that is on it.
	Retire struct{ Simulator sim.Entity }
	// Strike damages a system, or puts work for security or medical in a room.
	Strike struct {
		Target   sim.Entity
		Role     Role
		Severity float64 `orrery:"min=1,max=100"`
	}
	// Pause stops or starts every simulator.
	Pause struct{ Paused bool }
)

// directing makes the handler of a command that only the director may give.
func directing[T any](handle func(*sim.World, T) error) sim.Handler {
	return sim.OnCommand(func(w *sim.World, player sim.Entity, command T) error {
		if sim.Col[Station](w).Get(player) != chair {
			return errors.New("only the flight director can do that")
		}
		return handle(w, command)
	})
}

func launch(w *sim.World, c Launch) error {
	if strings.TrimSpace(c.Name) == "" {
		return errors.New("give the simulator a name")
	}
	if sim.Col[Simulator](w).Len() >= maxSimulators {
		return fmt.Errorf("there is room for %d simulators; retire one first", maxSimulators)
	}
	build(w, c.Name)
	return nil
}

func retire(w *sim.World, c Retire) error {
	if !sim.Col[Simulator](w).Has(c.Simulator) {
		return errors.New("there is no such simulator")
	}
	for _, player := range seatedOn.Find(w, c.Simulator) {
		toLobby(w, player)
	}
	w.Destroy(c.Simulator)
	return nil
}

func strike(w *sim.World, c Strike) error {
	room := c.Target
	if c.Role == Damage {
		room = w.Parent(c.Target)
	}
	if c.Role == Director || !sim.Col[Room](w).Has(room) || c.Role == Damage && !sim.Col[System](w).Has(c.Target) {
		return errors.New("damage needs a system, and intruders or casualties a room")
	}
	for _, e := range faultsIn.Find(w, Fault{Role: c.Role, Room: room}) {
		if w.Parent(e) == c.Target {
			fault := sim.Col[Fault](w).Mut(e)
			fault.Severity = min(fault.Severity+c.Severity, 100)
			return nil
		}
	}
	w.SpawnIn(c.Target, Fault{c.Role, room, c.Severity}, seenBy(Station{w.Root(room), c.Role}.group()))
	return nil
}

func pause(w *sim.World, c Pause) error {
	w.SetPaused(c.Paused)
	return nil
}
