// Package tick holds what goes into a world's tick and what comes out. All of it is plain data, immutable once
// handed over.
package tick

// Seat stands for one player's stay in one world. Numbers are not reused, so word from an earlier stay changes nothing.
type Seat uint64

// In is all that a tick learns from outside.
type In struct {
	Date   int64 // Unix milliseconds
	Joins  []Join
	Leaves []Leave // taken before Joins, so that they make room
	Acts   []Act   // each seat's in the order sent
	Posts  []Delivery
	Stop   bool // everyone leaves at the end of this tick, which is the last
	Idle   bool // with Stop: the world is over for lack of players, and not just until the server is back

	Saved   uint64     // the number of the latest save that has been committed
	Sectors []Contents // asked for in Out.Loads
	Flush   uint64     // if above the last, asks for a save as soon as can be
}

// Join asks for a player to be let in.
type Join struct {
	Seat   Seat
	Player string
	Params map[string]string
	// Character is nil for a player who has none yet.
	Character *Character
}

// Leave says that a player is gone, or was never let in.
type Leave struct {
	Seat  Seat
	Cause Cause
	Text  string // for the player
}

// Cause is why a seat ended.
type Cause uint8

// The causes. The first five are sim.LeaveReason's.
const (
	Quit Cause = iota
	Dropped
	Kicked
	Closed
	Stopped
	Denied
	Full
	Unsaved // the world's saves are not going through
)

// Act is something that a player did.
type Act struct {
	Seat   Seat
	Verb   Verb
	Type   int    // among the manifest's inputs or commands
	Number uint64 // of a command
	Value  any    // a pointer to the type's struct
}

// Verb is the sort of an act.
type Verb uint8

// The verbs. Release puts all of a player's inputs to neutral.
const (
	Input Verb = iota
	Command
	Release
)
