package main

import (
	"image"
	"image/color"
	"math/rand/v2"
)

// rgb is a colour, as in 0xff8000.
type rgb uint32

const ink rgb = 0x1a1423

// lit returns the colour lighter or darker by some percent. Shadows keep more of their blue.
func (c rgb) lit(percent int) rgb {
	channel := func(shift, percent int) rgb { return rgb(min(255, int(c>>shift&255)*(100+percent)/100)) << shift }
	return channel(16, percent) | channel(8, percent) | channel(0, percent*3/4)
}

// pen draws within one picture of the sheet, from its corner.
type pen struct {
	sheet *image.NRGBA
	area  image.Rectangle
	rand  *rand.Rand
	w, h  int
}

func newPen(sheet *image.NRGBA, area image.Rectangle) pen {
	return pen{sheet, area, rand.New(rand.NewPCG(uint64(area.Min.X), uint64(area.Min.Y))), area.Dx(), area.Dy()}
}

// tile returns a pen for the nth tile of a row.
func (p pen) tile(n int) pen {
	return newPen(p.sheet, image.Rect(n*tile, 0, (n+1)*tile, p.h).Add(p.area.Min))
}

func (p pen) tint(x, y int, c rgb, alpha uint8) {
	if at := p.area.Min.Add(image.Pt(x, y)); at.In(p.area) {
		p.sheet.SetNRGBA(at.X, at.Y, color.NRGBA{R: uint8(c >> 16), G: uint8(c >> 8), B: uint8(c), A: alpha})
	}
}

func (p pen) dot(x, y int, c rgb) { p.tint(x, y, c, 255) }

func (p pen) opaque(x, y int) bool {
	at := p.area.Min.Add(image.Pt(x, y))
	return at.In(p.area) && p.sheet.NRGBAAt(at.X, at.Y).A == 255
}

func (p pen) each(fn func(x, y int)) {
	for i := range p.w * p.h {
		fn(i%p.w, i/p.w)
	}
}

func (p pen) box(x, y, w, h int, c rgb) {
	for i := range w * h {
		p.dot(x+i%w, y+i/w, c)
	}
}

// block is a box that is lit from above.
func (p pen) block(x, y, w, h int, c rgb) {
	p.box(x, y, w, h, c)
	p.box(x+w-1, y, 1, h, c.lit(-10))
	p.box(x, y+h-1, w, 1, c.lit(-18))
	p.box(x, y, w, 1, c.lit(16))
}

// inOval takes the centre as lying between pixels.
func inOval(x, y, cx, cy, rx, ry int) bool {
	dx, dy := (2*(x-cx)+1)*ry, (2*(y-cy)+1)*rx
	return dx*dx+dy*dy <= 4*rx*rx*ry*ry
}

func (p pen) oval(cx, cy, rx, ry int, c rgb) {
	p.each(func(x, y int) {
		if inOval(x, y, cx, cy, rx, ry) {
			p.dot(x, y, c)
		}
	})
}

// ball is a disc that is lit from the upper left.
func (p pen) ball(cx, cy, r int, c rgb) {
	p.oval(cx, cy, r, r, c.lit(-24))
	p.oval(cx, cy-1, r-1, r-1, c)
	p.oval(cx-1, cy-r/2, max(1, r/2), max(1, r/3), c.lit(22))
}

// speckle scatters short dashes over what is drawn.
func (p pen) speckle(n int, c rgb) {
	for range n {
		if x, y := p.rand.IntN(p.w), p.rand.IntN(p.h); p.opaque(x, y) {
			p.box(x, y, 1+p.rand.IntN(2), 1, c)
		}
	}
}

// masonry fills a box with courses of stones, each a little off the colour.
func (p pen) masonry(x, y, w, h, stoneW, stoneH int, c rgb) {
	in := newPen(p.sheet, image.Rect(x, y, x+w, y+h).Add(p.area.Min).Intersect(p.area))
	in.box(0, 0, w, h, c.lit(-28))
	for row := 0; row*stoneH < h; row++ {
		for left := -row % 2 * stoneW / 2; left < w; left += stoneW {
			in.block(left, row*stoneH, stoneW-1, stoneH-1, c.lit(in.rand.IntN(15)-7))
		}
	}
}

// finish outlines what is drawn, and gives it a shadow of some width on the ground.
func (p pen) finish(shadow int) {
	var edge []image.Point
	p.each(func(x, y int) {
		switch {
		case p.opaque(x, y):
		case p.opaque(x-1, y) || p.opaque(x+1, y) || p.opaque(x, y-1) || p.opaque(x, y+1):
			edge = append(edge, image.Pt(x, y))
		case shadow > 0 && inOval(x, y, p.w/2, p.h-4, shadow, 4):
			p.tint(x, y, ink, 70)
		}
	})
	for _, at := range edge {
		p.tint(at.X, at.Y, ink, 220)
	}
}
