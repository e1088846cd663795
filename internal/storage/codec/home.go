package codec

import "github.com/orrery/orrery/internal/engine/tick"

// MadeBlock is the block of the row that marks a sector which OnSector has filled. Its data is EncodeEntities(nil).
const MadeBlock = -1

// Home numbers a place for the store, in order of X and then Y. The zero Place has 0, which would otherwise be that of
// a sector beyond the edge.
func Home(p tick.Place) int64 {
	if !p.Placed {
		return 0
	}
	return int64(p.X)<<32 | int64(uint32(p.Y)^1<<31)
}

// PlaceOf is the reverse of Home.
func PlaceOf(home int64) tick.Place {
	if home == 0 {
		return tick.Place{}
	}
	return tick.Place{Sector: tick.Sector{X: int32(home >> 32), Y: int32(uint32(home) ^ 1<<31)}, Placed: true}
}
