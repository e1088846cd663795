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
	Buffer  PartsBuffer // The memory that the parts of small records point into.
}

// Change puts a record in a cell, or takes the entity out of the cell if it has no parts.
type Change struct {
	Cell   Cell
	ID     uint64
	Small  PartsBuffer // The parts of a small record, which point into the frame's buffer.
	Large  Parts       // The parts of a large record, which a reader may keep.
	Origin Sector      // See Record.Origin.
}

// Withdraws reports whether the change takes its entity out of the cell.
func (c *Change) Withdraws() bool { return c.Small == nil && c.Large.Empty() }

// Record returns the change's record, which stays valid after the frame has been reused.
func (c *Change) Record() Record {
	if c.Small == nil {
		return Record{c.ID, c.Large, c.Origin}
	}
	return Record{c.ID, Parts{packed: string(c.Small)}, c.Origin}
}
