package codec

import "github.com/orrery/orrery/internal/engine/tick"

// MadeBlock is the block number of the marker row which says that OnSector has generated a sector.
// The row's data is EncodeEntities(nil).
const MadeBlock = -1

// Home returns the number under which the store keeps the rows of a place. Sectors are numbered in
// order of X and then Y. The zero Place, which is in no sector, has home 0. No sector within the
// world's edge has that number.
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
