package main

import (
	"os"
	"time"

	"github.com/orrery/orrery/sim"
)

// These worlds are for the tests of the console's page of failures. Their code panics for as long as the file that
// ARENA_BUG names exists, so a test can fix the bug while the server runs.

type (
	// Gear counts the ticks in which a system has turned it.
	Gear struct{ Turns int32 }
	// Alarm is a timer's event.
	Alarm struct {
		Number int32
		Owner  string
	}
	// Gift is a durable post.
	Gift struct{ Note string }
)

var workshop = sim.Kind{
	Name:     "workshop",
	Systems:  []sim.System{turnGears},
	Handlers: []sim.Handler{sim.OnJoin(reset), sim.OnJoin(setToWork), sim.OnTimer(ring), sim.OnPost(unwrap)},
}

var cellar = sim.Kind{
	Name:     "cellar",
	Handlers: []sim.Handler{sim.OnStart(func(*sim.World) { hitBug("the cellar is flooded") })},
}

func hitBug(text string) {
	if _, err := os.Stat(os.Getenv("ARENA_BUG")); err == nil {
		panic(text)
	}
}

// setToWork makes one gear, three alarms and two gifts for each player who joins.
func setToWork(w *sim.World, player sim.Entity) {
	id := w.PlayerID(player)
	w.Spawn(Gear{})
	for number := range int32(3) {
		sim.After(w, player, time.Millisecond, Alarm{Number: number + 1, Owner: string(id)})
	}
	sim.PostTo(w, id, Gift{Note: "socks for " + string(id)})
	sim.PostTo(w, id, Gift{Note: "a hat for " + string(id)})
}

func turnGears(w *sim.World) {
	gears := sim.Col[Gear](w)
	for e := range sim.Join(gears) {
		hitBug("the gear is jammed")
		gears.Mut(e).Turns++
	}
}

// ring shows the player that it has run, by adding the alarm's number to their taps.
func ring(w *sim.World, player sim.Entity, alarm Alarm) {
	hitBug("no bell for " + alarm.Owner)
	addTaps(w, player, alarm.Number)
}

func unwrap(w *sim.World, player sim.Entity, gift Gift) {
	hitBug("cannot unwrap " + gift.Note)
	addTaps(w, player, 100)
}

func addTaps(w *sim.World, player sim.Entity, count int32) {
	sim.Col[Taps](w).Mut(player).Count += count
}
