package tmx

import "github.com/orrery/orrery/space"

// GID is the global id of a tile, with its flips in the top bits.
type GID uint32

const (
	flipH    GID = 0x80000000
	flipV    GID = 0x40000000
	flipD    GID = 0x20000000
	turn120  GID = 0x10000000 // Only hexagonal maps use this flag.
	flipBits     = flipH | flipV | flipD
)

// withoutFlags returns the id without its flips and rotation.
func (id GID) withoutFlags() uint32 { return uint32(id &^ (flipBits | turn120)) }

// Tile is a tile of a tileset as a cell or an object shows it.
type Tile struct {
	Set   *Tileset
	ID    int
	flips GID
}

var plainTile tileInfo

func (t Tile) info() *tileInfo {
	if t.Set == nil || t.Set.tiles[t.ID] == nil {
		return &plainTile
	}
	return t.Set.tiles[t.ID]
}

// Class returns the class that the tileset gives the tile.
func (t Tile) Class() string { return t.info().class }

// Properties returns the properties that the tileset and its class give the tile.
func (t Tile) Properties() Properties { return t.info().properties }

// Flip returns the tile's flips as some of the letters "dhv", in the order in which they apply.
func (t Tile) Flip() string {
	return [...]string{"", "d", "v", "dv", "h", "dh", "hv", "dhv"}[t.flips>>29]
}

func (t Tile) size() space.Vec {
	if size := t.info().size; t.Set.sheet.path == "" && size.X > 0 && size.Y > 0 {
		return size
	}
	return space.Vec{X: max(t.Set.size.X, 1), Y: max(t.Set.size.Y, 1)}
}

// sizeIn returns the size at which the tile is drawn in a cell of the given size.
func (t Tile) sizeIn(cell space.Vec) space.Vec {
	if t.Set.toGrid {
		return cell
	}
	return t.size()
}

// fit returns the transform from the tile's own pixels to a box of the given size, whose
// bottom-left corner is the origin.
func (t Tile) fit(box space.Vec) affine {
	size := t.size()
	scale := space.Vec{X: box.X / size.X, Y: box.Y / size.Y}
	if t.Set.keepAspect {
		scale.X = min(scale.X, scale.Y)
		scale.Y = scale.X
	}
	a := affine{x: space.Vec{X: scale.X}, y: space.Vec{Y: scale.Y}}
	if t.flips&flipD != 0 {
		a = affine{x: space.Vec{Y: scale.X}, y: space.Vec{X: scale.Y}}
		box = space.Vec{X: box.Y, Y: box.X}
	}
	if t.flips&flipH != 0 {
		a.x.X = -a.x.X
		a.y.X = -a.y.X
	}
	if t.flips&flipV != 0 {
		a.x.Y = -a.x.Y
		a.y.Y = -a.y.Y
	}
	centre := times(box, space.Vec{X: 0.5, Y: -0.5}).Add(times(t.Set.offset, scale))
	a.origin = centre.Sub(a.applyLinear(size.Scale(0.5)))
	return a
}
