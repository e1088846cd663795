// Package tick holds what goes into a world's tick and what comes out. All of it is plain data, immutable once
// handed over.
package tick

// Seat stands for one player's stay in one world. Numbers are not reused, so word from an earlier stay changes nothing.
type Seat uint64

// In is all that a tick learns from outside.
type In struct {
	Date             int64        // Unix milliseconds
	Orders           []AdminOrder // an operator's, which come before all else
	Leaves           []Leave      // taken first, so that they make room
	Joins            []Join
	Connections      []ConnectionChange
	TransferFailures []TransferFailure
	Posts            []Delivery
	Requests         []Request
	Replies          []Reply
	Acts             []Act // each seat's in the order sent
	Stop             bool  // this tick is the last
	Deserted         bool  // with Stop: the world is over for lack of players, and not just until the server is back

	Saved   uint64           // the number of the latest save that has been committed
	Sectors []SectorContents // asked for in Out.Loads
	Flush   uint64           // if above the last, asks for a save as soon as can be; with Stop in an Unsaved world, for a Handover
}

// Act is something that a player did.
type Act struct {
	Seat    Seat
	Kind    ActKind
	Type    int    // among the manifest's inputs or commands
	Number  uint64 // of a command, within Session
	Session uint64
	Value   any // a pointer to the type's struct

	For uint64 // the tick that a predicting client made it for, or 0
	// Seen is the moment that a command's player saw, in 1/SeenUnits of a tick, or 0 if that is unknown.
	// Moment t is the state that tick t published.
	Seen uint64
}

// SeenUnits is how many parts of a tick Act.Seen tells apart.
const SeenUnits = 64

// ActKind is the sort of an act.
type ActKind uint8

// The verbs. Release puts all of a player's inputs to neutral.
const (
	Input ActKind = iota
	Command
	Release
)
