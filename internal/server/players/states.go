package players

import (
	"fmt"
	"slices"
)

// state is where a seat is in its life. Whether it has a client is not part of that: a client may
// connect or disconnect in any state.
type state uint8

const (
	unplaced state = iota // It is in no world and bound for none. It is given another state at once.
	loading               // The character is being read from the store.
	routing               // The game's Route is being asked for a world.
	reserved              // It has a place in a world, and waits for that to load, or for its party.
	joining               // The world has been asked to take it.
	present               // It is in the world, with a client or in its grace period.
	leaving               // The world has been asked to let it go.
	saving                // The world has let it go, but that is not yet in the store.
	locked                // The server itself has the character, as to erase it.
	ended                 // It is no longer in the directory.
)

func (s state) String() string {
	return [...]string{
		"unplaced", "loading", "routing", "reserved", "joining",
		"present", "leaving", "saving", "locked", "ended",
	}[s]
}

// event is a reason for a seat to change its state.
type event uint8

const (
	loadAsked     event = iota // A login, or the loss of its world, needs the character.
	routeAsked                 // No world has a claim on the player.
	placeReserved              // It has been booked into a world, from outside any.
	joinAsked                  // Its world is ready, and so is its whole party.
	joinRefused                // The world would not have it, or closed first.
	joined                     // A tick has let it in.
	leaveAsked                 // It travels, quits, is kicked, or its grace period has run out.
	left                       // A tick has let it go, whether asked to or not.
	leaveSaved                 // Its leaving is in the store, and it has a place in the next world.
	released                   // It has no world and no place any more.
	lockGranted                // Somebody was waiting for its character.
	removed                    // Nobody needs it, or it has been handed to another node.
)

// transitions gives, for each event, the states in which it may happen and the state that follows.
var transitions = [...]struct {
	from []state
	to   state
}{
	loadAsked:     {[]state{unplaced, loading, routing}, loading},
	routeAsked:    {[]state{unplaced, loading, routing}, routing},
	placeReserved: {[]state{unplaced, loading, routing}, reserved},
	joinAsked:     {[]state{reserved}, joining},
	joinRefused:   {[]state{joining}, reserved},
	joined:        {[]state{joining}, present},
	leaveAsked:    {[]state{present, leaving}, leaving},
	left:          {[]state{present, leaving}, saving},
	leaveSaved:    {[]state{saving}, reserved},
	released:      {[]state{unplaced, loading, routing, reserved, joining, present, leaving, saving, locked}, unplaced},
	lockGranted:   {[]state{unplaced}, locked},
	removed:       {[]state{unplaced}, ended},
}

// transition is the only function that changes a seat's state. An event that the table does not allow
// is a bug in the engine. It is reported and carried out all the same, so that it costs one player at
// most.
func (d *Directory) transition(s *seat, e event) {
	rule := transitions[e]
	if !slices.Contains(rule.from, s.state) {
		d.driver.ReportBug(fmt.Errorf("the seat of %s went from %v to %v", s.player, s.state, rule.to))
	}
	s.state = rule.to
}

// hasNoPlace reports whether a seat has yet to be booked into a world.
func (s *seat) hasNoPlace() bool {
	return s.state == unplaced || s.state == loading || s.state == routing
}

// inWorld reports whether a world's ticks have the seat's player.
func (s *seat) inWorld() bool { return s.state == present || s.state == leaving }
