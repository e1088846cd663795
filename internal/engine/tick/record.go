package tick

import "encoding/binary"

// Record is an entity as some players see it.
type Record struct {
	ID    uint64
	Parts Parts
	// Origin leads from the entity's sector to the neighbouring one that it last came from, or is zero.
	Origin Sector
}

// Parts is a record's components, in the manifest's order. They are packed in one string, which is one allocation, is
// nothing to the garbage collector, and compares with ==. It never leaves the process.
//
//	part     uint32 the component's number, uint32 the size of its values, the values
//	number   int64 N
//	track    int64 N, int64 Rate
//	bytes    int64 their count, the bytes
type Parts string

// Values is the leaves of one part. Its reader must know how each is coded.
type Values string

const partHead = 8

// Next takes the first part, of parts that are not empty.
func (p Parts) Next() (component int, values Values, rest Parts) {
	head := word(p)
	end := partHead + head>>32
	return int(uint32(head)), Values(p[partHead:end]), p[end:]
}

// Find returns the values of a component, if it is among the parts.
func (p Parts) Find(component int) (values Values, found bool) {
	for at := 0; p != ""; {
		at, values, p = p.Next()
		if at == component {
			return values, true
		}
	}
	return "", false
}

// Number takes a flag or a number.
func (v Values) Number() (Value, Values) { return Value{N: int64(word(v))}, v[8:] }

// Track takes a track.
func (v Values) Track() (Value, Values) { return Value{int64(word(v)), int64(word(v[8:]))}, v[16:] }

// Bytes takes a leaf that is coded as bytes.
func (v Values) Bytes() (string, Values) {
	end := 8 + word(v)
	return string(v[8:end]), v[end:]
}

// word is written out, since the compiler makes one load of it and encoding/binary takes no string.
func word[S ~string](s S) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// PartsBuffer is parts that are being put together.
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

// Value is a quantised leaf. A flag or a number is N. A track is the line N + Rate × tick, which may wrap around.
type Value struct{ N, Rate int64 }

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
