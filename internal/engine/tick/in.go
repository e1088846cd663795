// Package tick defines what goes into a world's tick and what comes out. All of it is plain data,
// which nobody changes once it has been handed over.
package tick

// Seat is the number by which a world knows a player's seat. The seat gets a new number each time that it
// joins a world, so a late message about an earlier visit has no effect.
type Seat uint64

// In is a tick's inbox: everything that the tick learns from outside.
type In struct {
	Date             int64        // The date in Unix milliseconds.
	Orders           []AdminOrder // An operator's orders, which are carried out before anything else.
	Leaves           []Leave      // Leaves are applied before joins, so that they make room.
	Joins            []Join
	Connections      []ConnectionChange
	TransferFailures []TransferFailure
	Posts            []Delivery
	Requests         []Request
	Replies          []Reply
	Acts             []Act // The acts of each seat are in the order in which it sent them.

	// Stop makes this tick the last.
	Stop bool
	// Deserted goes with Stop. It says that the world is ending for lack of players, and is not
	// just stopping until the server is back.
	Deserted bool

	// Saved is the Number of the latest save that has been committed.
	Saved uint64
	// Sectors has the sectors that an earlier tick asked for in Out.Loads.
	Sectors []SectorContents
	// Flush asks for a save as soon as possible, if it is greater than any earlier Flush. Together
	// with Stop in an Unsaved world, it asks for a Handover instead.
	Flush uint64
}

// Act is something that a player did: an input, a command, or letting go of all inputs.
type Act struct {
	Seat    Seat
	Kind    ActKind
	Type    int    // The type's index among the manifest's inputs or commands.
	Number  uint64 // A command's sequence number within Session.
	Session uint64 // The session that sent a command.
	Value   any    // A pointer to a struct of the type.

	// For is the tick for which a predicting client made the act, or 0.
	For uint64
	// Seen is the moment that a command's player saw, in 1/SeenUnits of a tick, or 0 if that is
	// unknown. Moment t is the state that tick t published.
	Seen uint64
}

// SeenUnits is how many parts of a tick Act.Seen tells apart.
const SeenUnits = 64

// ActKind says what sort of thing an Act is.
type ActKind uint8

// The kinds of act. Release sets all of a player's inputs to their neutral values.
const (
	Input ActKind = iota
	Command
	Release
)
