package space

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"
)

// Hash tells one map from another, the same in every build. It is 0 for no walls, and reads all of them.
func (m *Map) Hash() uint64 {
	if m.empty() {
		return 0
	}
	hash, bytes := xxh3.New(), []byte(nil)
	for i := range m.grid.pieces { // a polygon's corners are in its edges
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

// RegionJSON returns all the walls that a body within a rectangle can meet, exactly, as clients are sent them.
// docs/reference/formats.md describes the text, under "Wall regions".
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
			if len(rings) == 0 || rings[len(rings)-1] != p.ring { // a polygon's pieces follow one another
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

// appendRow adds an array to the one that text ends in.
func appendRow(text []byte, row []float64) []byte {
	if text[len(text)-1] != '[' {
		text = append(text, ',')
	}
	separator := byte('[')
	for _, x := range row {
		text, separator = strconv.AppendFloat(append(text, separator), x, 'f', -1, 64), ','
	}
	return append(text, ']')
}
