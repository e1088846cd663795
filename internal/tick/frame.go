package tick

import "slices"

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
// clones, and may then hand it back to be filled again, which spares the tick from allocating.
type Frame struct {
	Changes []Change

	// The memory of the changes' records.
	Records []Record
	Parts   []Part
	Values  []Value
}

// Change puts a record in a cell, or takes the entity out of the cell if Record is nil.
type Change struct {
	Cell   Cell
	ID     uint64
	Record *Record
}

// Record is an entity as some players see it.
type Record struct {
	ID    uint64
	Parts []Part // in order of Type
	// Origin leads from the entity's sector to the neighbouring one that it last came from, or is zero.
	Origin Sector
}

// Clone returns a copy that shares no memory with r but its strings.
func (r *Record) Clone() *Record {
	count := 0
	for _, part := range r.Parts {
		count += len(part.Values)
	}
	parts, values := slices.Clone(r.Parts), make([]Value, 0, count)
	for i, part := range parts {
		start := len(values)
		values = append(values, part.Values...)
		parts[i].Values = values[start:]
	}
	return &Record{ID: r.ID, Parts: parts, Origin: r.Origin}
}

// Part is a component of a record.
type Part struct {
	Type   int     // among the manifest's components
	Values []Value // one for each leaf
}

// Value is a quantised leaf. A flag or a number is N. A track is the line N + Rate × tick, which may wrap around.
type Value struct {
	N, Rate int64
	Bytes   string
}

// Tracks are in units of 1/TrackUnits step. Their rates, and the jumps between them, are cheapest to send as
// multiples of TrackGrain.
const (
	TrackUnits = 128
	TrackGrain = 64
)

// At returns a track's value at a tick.
func (v Value) At(tick uint64) int64 { return v.N + v.Rate*int64(tick) }

// Track returns the line that passes through value at tick.
func Track(value, rate int64, tick uint64) Value {
	return Value{N: value - rate*int64(tick), Rate: rate}
}
