package rules

import (
	"errors"
	"time"

	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

// Role is what a resident does.
type Role uint8

// A Villager wanders, the Keeper has the lockers and the shop, and the Warden runs the queue.
const (
	Villager Role = iota
	Keeper
	Warden
)

var roleNames = []string{"villager", "keeper", "warden"}

// Resident is somebody who lives in the hub.
type Resident struct{ Role Role }

// greeting is what a resident says when spoken to.
type greeting struct{ Text string }

// whim is the timer on which a villager stops or sets off.
type whim struct{ Home space.Vec }

var residentTypes = sim.Types(
	sim.Enum[Role](roleNames...),
	sim.Component[Resident]("resident", sim.Replicated),
	sim.Component[greeting]("greeting"),
	sim.Event[whim]("whim"),
)

func spawnResident(w *sim.World, role Role, name, says string, home space.Vec) {
	e := w.Spawn(Resident{role}, Name{name}, greeting{says}, sim.Position(home))
	switch role {
	case Villager:
		w.Add(e, motion.Round(HeroRadius), motion.Speed{Max: 26})
		stroll(w, e, whim{home})
	case Keeper:
		w.Add(e, stock())
	}
}

func stroll(w *sim.World, villager sim.Entity, again whim) {
	var way space.Vec
	if w.Rand().IntN(3) > 0 {
		way = around(w, again.Home, 50).Vec().Sub(w.Position(villager)).Unit()
	}
	w.Add(villager, motion.Steering(way))
	sim.After(w, villager, time.Duration(1000+w.Rand().IntN(1500))*time.Millisecond, again)
}

func talk(w *sim.World, player, resident sim.Entity) error {
	if sim.Col[Resident](w).Get(resident).Role == Warden {
		if sim.Col[sim.Queued](w).Has(player) {
			return errors.New("you are in the queue already")
		}
		if err := w.Enqueue(RunKind, sim.Ticket{}, player); err != nil {
			return err
		}
	}
	speak(w, resident, sim.Col[greeting](w).Get(resident).Text)
	return nil
}
