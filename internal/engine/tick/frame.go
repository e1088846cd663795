package tick

// Sector is a square of the world, counted from the origin.
type Sector struct{ X, Y int32 }

// Place is a sector, or no sector at all if Placed is false.
type Place struct {
	Sector
	Placed bool
}

// Cell names a set of records that are all seen by the same players.
type Cell struct {
	Place
	Group string // If Group is not empty, only that group sees the cell.
	Owner Seat   // If Owner is not 0, only that seat sees the cell.
}

// Frame is what players see after a tick, expressed as the changes since the previous frame. A
// reader copies what it wants to keep, and may then hand the frame back for reuse, so that the tick
// need not allocate.
type Frame struct {
	Changes []Change
	Buffer  PartsBuffer // The memory that the Parts of all the changes point into.
}

// Change puts a record in a cell, or takes the entity out of the cell if it has no parts.
type Change struct {
	Cell   Cell
	ID     uint64
	Parts  PartsBuffer
	Origin Sector // See Record.Origin.
}
