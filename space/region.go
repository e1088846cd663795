package space

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"
)

// Hash returns a hash of all the map's walls, which is the same in every build. It is 0 if there
// are none. It reads every wall.
func (m *Map) Hash() uint64 {
	if m.empty() {
		return 0
	}
	hash, bytes := xxh3.New(), []byte(nil)
	for i := range m.grid.pieces { // A polygon's corners are covered by its edges.
		p := &m.grid.pieces[i]
		bytes = bytes[:0]
		for _, x := range p.numbers() {
			bytes = binary.LittleEndian.AppendUint64(bytes, math.Float64bits(x))
		}
		bytes = append(bytes, byte(p.kind))
		_, _ = hash.Write(bytes)
	}
	return hash.Sum64()
}

// RegionJSON returns all the walls that a body within a rectangle can meet, with exact coordinates,
// in the form in which clients are sent them. docs/reference/formats.md describes it under "Wall
// regions".
func (m *Map) RegionJSON(least, greatest Vec) []byte {
	var ids []int
	if !m.empty() {
		ids = slices.Compact(slices.Sorted(m.grid.near(bounds{least, greatest})))
	}
	text, rings := []byte(`{"pieces":[`), []*ring(nil)
	for _, id := range ids {
		p := &m.grid.pieces[id]
		numbers := p.numbers()
		row := append(append(make([]float64, 0, 10), float64(id), float64(p.kind)), numbers[:]...)
		if p.ring != nil {
			if len(rings) == 0 || rings[len(rings)-1] != p.ring { // A polygon's pieces are consecutive.
				rings = append(rings, p.ring)
			}
			row = append(row, float64(len(rings)-1))
		}
		text = appendRow(text, row)
	}
	text = append(text, `],"rings":[`...)
	for _, r := range rings {
		row := make([]float64, 0, 2*len(*r))
		for _, corner := range *r {
			row = append(row, corner.X, corner.Y)
		}
		text = appendRow(text, row)
	}
	return append(text, "]}"...)
}

func (p *piece) numbers() [7]float64 {
	return [...]float64{p.a.X, p.a.Y, p.b.X, p.b.Y, p.half.X, p.half.Y, p.radius}
}

// appendRow appends a JSON array of numbers to the array that is open at the end of text.
func appendRow(text []byte, row []float64) []byte {
	if text[len(text)-1] != '[' {
		text = append(text, ',')
	}
	separator := byte('[')
	for _, x := range row {
		text = append(text, separator)
		text = strconv.AppendFloat(text, x, 'f', -1, 64)
		separator = ','
	}
	return append(text, ']')
}
