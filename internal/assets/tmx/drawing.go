package tmx

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/orrery/orrery/space"
)

// drawing is what a browser needs to draw a map. sdk/js/src/tiles/drawing.ts has the same type, and
// explains the fields.
type drawing struct {
	Format         int            `json:"format"`
	Cell           [2]float64     `json:"cell"`
	Bounds         [4]float64     `json:"bounds"`
	Background     *colour        `json:"background,omitempty"`
	RenderOrder    string         `json:"renderOrder"`
	ParallaxOrigin [2]float64     `json:"parallaxOrigin"`
	Images         []drawnImage   `json:"images,omitempty"`
	Sprites        [][]drawnFrame `json:"sprites,omitempty"`
	Layers         []drawnLayer   `json:"layers,omitempty"`
}

type drawnLayer struct {
	Path     string        `json:"path"`
	Visible  bool          `json:"visible"`
	Opacity  float64       `json:"opacity"`
	Offset   [2]float64    `json:"offset"`
	Parallax [2]float64    `json:"parallax"`
	Tint     colour        `json:"tint"`
	Mode     string        `json:"mode,omitempty"`
	Reach    [4]float64    `json:"reach"`
	Blocks   [][3]any      `json:"blocks,omitempty"`
	Objects  []drawnObject `json:"objects,omitempty"`
	Picture  *drawnPicture `json:"picture,omitempty"`
}

type drawnObject struct {
	Sprite  int        `json:"sprite"`
	Matrix  [6]float64 `json:"matrix"`
	Bounds  [4]float64 `json:"bounds"`
	Opacity float64    `json:"opacity"`
}

type drawnPicture struct {
	Image  int     `json:"image"`
	Repeat [2]bool `json:"repeat"`
}

// Drawing returns the map as JSON for the browser, with every flip, anchor and offset worked out.
func (m *Map) Drawing() ([]byte, error) {
	if err := m.RequireOrthogonal("drawings"); err != nil {
		return nil, err
	}
	lo, hi := m.Extent()
	d := drawing{
		Format:         1,
		Cell:           vecToArray(m.Cell),
		Bounds:         box{lo: lo, hi: hi}.flat(),
		RenderOrder:    m.renderOrder,
		ParallaxOrigin: vecToArray(m.parallaxOrigin),
	}
	if m.background != "" {
		d.Background = new(parseColour(m.background))
	}
	p := newPalette(m.File)
	for _, l := range m.Layers {
		d.Layers = append(d.Layers, m.drawLayer(l, p))
		if p.err != nil {
			return nil, fmt.Errorf("%s: layer %q: %w", m.File, l.Path, p.err)
		}
	}
	d.Images = p.images
	d.Sprites = p.sprites
	text, err := json.Marshal(d)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.File, err)
	}
	return text, nil
}

func (m *Map) drawLayer(l *Layer, p *palette) drawnLayer {
	drawn := drawnLayer{
		Path:     l.Path,
		Visible:  l.Visible,
		Opacity:  l.opacity,
		Offset:   vecToArray(l.Offset),
		Parallax: vecToArray(l.parallax),
		Tint:     l.tint,
		Mode:     l.mode,
	}
	var reach box
	for _, b := range l.blocks {
		drawn.Blocks = append(drawn.Blocks, [3]any{
			b.x / blockSide, b.y / blockSide, m.encodeRuns(b, p, &reach),
		})
	}
	drawn.Reach = reach.flat()

	objects := slices.Clone(l.Objects)
	if !l.byIndex {
		slices.SortStableFunc(objects, func(a, b *Object) int { return cmp.Compare(a.at.Y, b.at.Y) })
	}
	for _, o := range objects {
		if o.Tile.Set == nil || !o.Visible {
			continue
		}
		s := p.sprite(o.Tile, o.size)
		to := shift(l.Offset.Scale(-1)).after(o.tileTransform())
		drawn.Objects = append(drawn.Objects, drawnObject{
			Sprite:  s.number,
			Matrix:  to.flat(),
			Bounds:  s.bounds.transformed(to).flat(),
			Opacity: min(max(o.opacity, 0), 1),
		})
	}
	if l.picture.path != "" {
		drawn.Picture = &drawnPicture{p.image(l.picture), [2]bool{l.repeatX, l.repeatY}}
	}
	return drawn
}

// encodeRuns run-length encodes a block's cells as varints. Each run is twice a sprite's number,
// plus one if a count of repeats follows. It extends reach to cover the sprites.
func (m *Map) encodeRuns(b *block, p *palette, reach *box) (code []byte) {
	cells := b.cells[:]
	for len(cells) > 0 {
		id := cells[0]
		count := 1
		number := 0
		for count < len(cells) && cells[count] == id {
			count++
		}
		cells = cells[count:]
		if id != 0 {
			t := m.Tilesets.Tile(id)
			s := p.sprite(t, t.sizeIn(m.Cell))
			number = s.number
			reach.add(s.bounds.lo, space.Vec{})
			reach.add(s.bounds.hi, space.Vec{})
		}
		code = binary.AppendUvarint(code, uint64(2*number+min(count-1, 1)))
		if count > 1 {
			code = binary.AppendUvarint(code, uint64(count-1))
		}
	}
	return code
}

func vecToArray(v space.Vec) [2]float64 { return [2]float64{v.X, v.Y} }

func (b box) flat() [4]float64 { return [4]float64{b.lo.X, b.lo.Y, b.hi.X, b.hi.Y} }

func (a affine) flat() [6]float64 {
	return [6]float64{a.x.X, a.x.Y, a.y.X, a.y.Y, a.origin.X, a.origin.Y}
}

// transformed returns the bounds of the box after a transform.
func (b box) transformed(a affine) box {
	return boxOf([]space.Vec{
		a.apply(b.lo),
		a.apply(b.hi),
		a.apply(space.Vec{X: b.lo.X, Y: b.hi.Y}),
		a.apply(space.Vec{X: b.hi.X, Y: b.lo.Y}),
	})
}
