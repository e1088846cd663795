package tick

import (
	"encoding/binary"
	"math"
)

// Record is an entity as some players see it.
type Record struct {
	ID    uint64
	Parts Parts
	// Origin is the offset from the entity's sector to the neighbouring sector that it last came
	// from, or zero.
	Origin Sector
}

// Values holds the leaves of one part. Its reader must know how each leaf is coded. The format is
// never stored or sent.
//
//	number   int64 N
//	line     int64 N, int64 Rate
//	curve    int64 N, int64 curveMark, int64 Rate, int64 Accel
//	bytes    int64 their count, the bytes
type Values string

// NumberSize is the size in bytes of a flag or a number among Values.
const NumberSize = 8

// curveMark tells a curve from a line, which is more common and takes half the memory.
const curveMark = math.MinInt64

// Number reads a flag or a number, and also returns the values after it.
func (v Values) Number() (int64, Values) { return int64(readUint64(v)), v[NumberSize:] }

// Track reads a track, and also returns the values after it.
func (v Values) Track() (Track, Values) {
	t := Track{N: int64(readUint64(v)), Rate: int64(readUint64(v[8:]))}
	if t.Rate != curveMark {
		return t, v[16:]
	}
	t.Rate, t.Accel = int64(readUint64(v[16:])), int64(readUint64(v[24:]))
	return t, v[32:]
}

// Bytes reads a leaf that is coded as bytes, and also returns the values after it.
func (v Values) Bytes() (string, Values) {
	end := 8 + readUint64(v)
	return string(v[8:end]), v[end:]
}

// readUint64 reads a little-endian uint64. encoding/binary takes no string, and the compiler turns
// this into one load.
func readUint64[S ~string | ~[]byte](s S) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// PartsBuffer is a buffer in which parts are packed, in the manifest's order. Each is a uint32 with
// the component's number, a uint32 with the size of its values, and the values.
type PartsBuffer []byte

// partHeaderSize is the size in bytes of a part's component number and length.
const partHeaderSize = 8

// nextPart splits the first part off some that are packed. packed must not be empty.
func nextPart[S ~string | ~[]byte](packed S) (component int, values, rest S) {
	head := readUint64(packed)
	end := partHeaderSize + head>>32
	return int(uint32(head)), packed[partHeaderSize:end], packed[end:]
}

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
func (p *PartsBuffer) Track(t Track) {
	p.Number(t.N)
	if t.Accel == 0 && t.Rate != curveMark {
		p.Number(t.Rate)
		return
	}
	p.Number(curveMark)
	p.Number(t.Rate)
	p.Number(t.Accel)
}

// Bytes adds a leaf that is coded as bytes.
func (p *PartsBuffer) Bytes(bytes []byte) {
	p.Number(int64(len(bytes)))
	*p = append(*p, bytes...)
}
