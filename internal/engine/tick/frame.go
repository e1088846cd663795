package tick

// Sector is a square of the world, counted from the origin.
type Sector struct{ X, Y int32 }

// Place is a sector, or nowhere in particular.
type Place struct {
	Sector
	Placed bool
}

// Cell names a set of records that are all seen by the same players.
type Cell struct {
	Place
	Group string // if not empty, only this group sees it
	Owner Seat   // if not 0, only this seat sees it
}

// Frame is what players see after a tick, as its difference from the last one. Its reader keeps nothing of it but
// copies, and may then hand it back to be filled again, which spares the tick from allocating.
type Frame struct {
	Changes []Change
	Buffer  PartsBuffer // the memory of their parts
}

// Change puts a record in a cell, or takes the entity out of the cell if it has no parts.
type Change struct {
	Cell   Cell
	ID     uint64
	Parts  PartsBuffer
	Origin Sector
}
