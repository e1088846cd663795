package tick

import "encoding/binary"

// Record is an entity as some players see it.
type Record struct {
	ID    uint64
	Parts Parts
	// Origin is the offset from the entity's sector to the neighbouring sector that it last came
	// from, or zero.
	Origin Sector
}

// Parts holds a record's components, called parts, in the manifest's order. They are packed in one
// string, which takes one allocation, is not scanned by the garbage collector, and compares with
// ==. The format is never stored or sent.
//
//	part     uint32 the component's number, uint32 the size of its values, the values
//	number   int64 N
//	track    int64 N, int64 Rate
//	bytes    int64 their count, the bytes
type Parts string

// Values holds the leaves of one part. Its reader must know how each leaf is coded.
type Values string

// partHeaderSize is the size in bytes of a part's component number and length.
const partHeaderSize = 8

// Next splits off the first part. p must not be empty.
func (p Parts) Next() (component int, values Values, rest Parts) {
	head := readUint64(p)
	end := partHeaderSize + head>>32
	return int(uint32(head)), Values(p[partHeaderSize:end]), p[end:]
}

// Find returns the values of a component, if it is among the parts.
func (p Parts) Find(component int) (values Values, found bool) {
	for p != "" {
		var at int
		at, values, p = p.Next()
		if at == component {
			return values, true
		}
	}
	return "", false
}

// Number reads a flag or a number, and also returns the values after it.
func (v Values) Number() (Value, Values) { return Value{N: int64(readUint64(v))}, v[8:] }

// Track reads a track, and also returns the values after it.
func (v Values) Track() (Value, Values) {
	return Value{N: int64(readUint64(v)), Rate: int64(readUint64(v[8:]))}, v[16:]
}

// Bytes reads a leaf that is coded as bytes, and also returns the values after it.
func (v Values) Bytes() (string, Values) {
	end := 8 + readUint64(v)
	return string(v[8:end]), v[end:]
}

// readUint64 reads a little-endian uint64. encoding/binary takes no string, and the compiler turns
// this into one load.
func readUint64[S ~string](s S) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// PartsBuffer is a buffer in which Parts are built.
type PartsBuffer []byte

// Begin starts a part, and returns what End needs once its values have been added.
func (p *PartsBuffer) Begin(component int) (start int) {
	p.Number(int64(component))
	return len(*p)
}

// End finishes a part.
func (p *PartsBuffer) End(start int) {
	binary.LittleEndian.PutUint32((*p)[start-4:], uint32(len(*p)-start))
}

// Number adds a flag or a number.
func (p *PartsBuffer) Number(n int64) { *p = binary.LittleEndian.AppendUint64(*p, uint64(n)) }

// Track adds a track.
func (p *PartsBuffer) Track(v Value) {
	p.Number(v.N)
	p.Number(v.Rate)
}

// Bytes adds a leaf that is coded as bytes.
func (p *PartsBuffer) Bytes(bytes string) {
	p.Number(int64(len(bytes)))
	*p = append(*p, bytes...)
}

// Value is a quantised leaf. A flag or a number is N. A track is the line N + Rate × tick, which
// may wrap around.
type Value struct{ N, Rate int64 }

// A track's unit is 1/TrackUnits of its field's step. Rates, and the jumps from one track to the
// next, are cheapest to send as multiples of TrackGrain.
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
