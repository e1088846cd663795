package tmx

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/orrery/orrery/space"
)

// palette numbers the images and sprites that a map uses. A sprite is a tile with its flips, at a
// size.
type palette struct {
	root    string // The relative path from the map's folder up to the root.
	images  []drawnImage
	sprites [][]drawnFrame
	frames  int
	err     error

	imageAt  map[picture]int
	spriteOf map[spriteKey]sprite
}

type spriteKey struct {
	Tile
	size space.Vec
}

type sprite struct {
	number int // Sprites are numbered from 1, and 0 draws nothing.
	bounds box
}

type drawnImage struct {
	Source string  `json:"source"`
	Key    *colour `json:"key,omitempty"`
}

type drawnFrame struct {
	Image        int        `json:"image"`
	From         [4]float64 `json:"from"`
	Matrix       [6]float64 `json:"matrix"`
	Milliseconds int        `json:"ms,omitempty"`
}

func newPalette(mapPath string) *palette {
	return &palette{
		root:     strings.Repeat("../", strings.Count(mapPath, "/")),
		imageAt:  map[picture]int{},
		spriteOf: map[spriteKey]sprite{},
	}
}

// image returns the index of an image, adding it if it is new.
func (p *palette) image(of picture) int {
	at, ok := p.imageAt[of]
	if ok {
		return at
	}
	if !fs.ValidPath(of.path) || strings.Contains(of.path, ":") {
		p.err = fmt.Errorf("the image %s lies outside the page's folder; move it in", of.path)
	}
	image := drawnImage{Source: p.root + of.path}
	if of.key != "" {
		image.Key = new(parseColour(of.key))
	}
	p.imageAt[of] = len(p.images)
	p.images = append(p.images, image)
	return len(p.images) - 1
}

// sprite returns the sprite of a tile at a size, adding it if it is new.
func (p *palette) sprite(t Tile, size space.Vec) sprite {
	s, ok := p.spriteOf[spriteKey{t, size}]
	if ok || p.err != nil {
		return s
	}
	steps := t.info().frames
	if steps == nil {
		steps = []frame{{tile: t.ID}}
	}
	p.frames += len(steps)
	if p.frames > maxSprites {
		p.err = fmt.Errorf("the map passes the limit of %d different tiles, flips and frames to draw",
			maxSprites)
		return s
	}
	var frames []drawnFrame
	for _, step := range steps {
		shown := Tile{t.Set, step.tile, t.flips}
		if image, from := p.source(shown); image.path != "" {
			to, own := shown.fit(size), shown.size()
			frames = append(frames, drawnFrame{
				Image:        p.image(image),
				From:         box{lo: from, hi: own}.flat(),
				Matrix:       to.flat(),
				Milliseconds: max(step.milliseconds, 0),
			})
			covered := box{hi: own}.transformed(to)
			s.bounds.add(covered.lo, space.Vec{})
			s.bounds.add(covered.hi, space.Vec{})
		}
	}
	if frames != nil {
		p.sprites = append(p.sprites, frames)
		s.number = len(p.sprites)
	}
	p.spriteOf[spriteKey{t, size}] = s
	return s
}

// source returns the image that has a tile, and where in it the tile begins.
func (p *palette) source(t Tile) (picture, space.Vec) {
	set := t.Set
	switch {
	case set.sheet.path == "":
		return t.info().picture, t.info().from
	case set.columns <= 0:
		p.err = fmt.Errorf("tileset %q states neither its columns nor its image's width; "+
			"save it again from Tiled", set.Name)
		return picture{}, space.Vec{}
	}
	place := space.Vec{X: float64(t.ID % set.columns), Y: float64(t.ID / set.columns)}
	step := set.size.Add(space.Vec{X: float64(set.spacing), Y: float64(set.spacing)})
	return set.sheet, times(place, step).Add(space.Vec{
		X: float64(set.margin),
		Y: float64(set.margin),
	})
}
