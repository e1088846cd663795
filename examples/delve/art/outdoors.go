package main

const (
	turf  rgb = 0x5a9150
	leaf  rgb = 0x3f8448
	wood  rgb = 0x8a5a38
	water rgb = 0x3c86b8
)

func grass(p pen) {
	p.box(0, 0, p.w, p.h, turf)
	p.speckle(40, turf.lit(-7))
	p.speckle(14, turf.lit(10))
	for n := 2; n < 4; n++ {
		x, y := n*tile+2+p.rand.IntN(9), 3+p.rand.IntN(9)
		p.box(x, y, 1, 2, turf.lit(-20))
		p.box(x+2, y-1, 1, 3, turf.lit(-20))
		p.box(x+4, y, 1, 2, turf.lit(-20))
	}
}

func snow(p pen) {
	p.box(0, 0, p.w, p.h, 0xd5e2f0)
	p.speckle(30, 0xc4d3e8)
	p.speckle(14, 0xf2f8ff)
}

func cobbles(p pen) {
	p.box(0, 0, p.w, p.h, 0x857a70)
	for y := 0; y < p.h; y += 4 {
		for x := -y % 8; x < p.w; x += 8 {
			stone := rgb(0x9f9484).lit(p.rand.IntN(13) - 6)
			p.box(x, y, 7, 3, stone)
			p.box(x+1, y, 5, 1, stone.lit(7))
			p.dot(x+6, y+2, 0x857a70)
		}
	}
}

// verges draws grass that creeps over a path. Bits 1, 2, 4 and 8 of a tile's number mean north, east, south and west.
func verges(p pen) {
	for sides := range 16 {
		t := p.tile(sides)
		for along := range tile {
			depth := 1 + t.rand.IntN(3)
			for in := range depth + 1 {
				colour := turf.lit(-22 * (in / depth))
				for bit, at := range [][2]int{{along, in}, {15 - in, along}, {along, 15 - in}, {in, along}} {
					if sides>>bit&1 == 1 && (in < depth || !t.opaque(at[0], at[1])) {
						t.dot(at[0], at[1], colour)
					}
				}
			}
		}
	}
}

func flowers(p pen) {
	for n, petal := range []rgb{0xf6efe0, 0xf2c94c, 0xe07a9a} {
		for _, at := range [][2]int{{3, 3 + n}, {11, 5 - n}, {6 + n, 11}} {
			x, y := n*tile+at[0], at[1]
			p.box(x, y, 1, 4, leaf.lit(-15))
			p.box(x-1, y, 3, 1, petal)
			p.box(x, y-1, 1, 3, petal)
			p.dot(x, y, 0xe89b30)
		}
	}
}

func bush(p pen) {
	p.ball(5, 10, 4, leaf)
	p.ball(11, 10, 4, leaf)
	p.ball(8, 7, 5, leaf.lit(8))
	p.speckle(6, 0xd8524a)
	p.finish(8)
}

func rock(p pen) {
	p.ball(7, 8, 6, 0x8c8c9c)
	p.ball(12, 11, 3, 0x7c7c8e)
	p.finish(8)
}

func oak(p pen) {
	p.block(13, 28, 6, 15, wood.lit(-15))
	p.box(11, 41, 10, 2, wood.lit(-25))
	p.box(17, 30, 2, 11, wood.lit(-35))
	for _, c := range [][3]int{{8, 25, -18}, {24, 25, -18}, {16, 27, -12}, {8, 16, 0}, {24, 17, -6}, {16, 19, 4}, {12, 9, 16}, {20, 10, 10}} {
		p.ball(c[0], c[1], 7, leaf.lit(c[2]))
	}
	p.finish(14)
}

func pine(p pen) { conifer(p, 0x2f6b52, 0x4a8f66) }

func snowyPine(p pen) { conifer(p, 0x2f5f5c, 0xeef5fc) }

func conifer(p pen, needles, light rgb) {
	p.block(14, 34, 4, 9, wood.lit(-25))
	for tier := 3; tier >= 0; tier-- {
		for row := range 13 {
			half, y := 1+row*(7+2*tier)/12+tier/2, 1+8*tier+row
			p.box(16-half, y, 2*half, 1, needles.lit(-row))
			p.box(16, y, half, 1, needles.lit(-14-row))
			if row < 11 {
				p.box(16-half, y, 1+half/2+p.rand.IntN(3), 1, light)
			}
		}
	}
	p.finish(13)
}

// gate is a ring of standing stones. The page draws the light inside it.
func gate(p pen) {
	p.masonry(0, 0, 32, 30, 6, 5, 0x8a8aa6)
	p.each(func(x, y int) {
		if !inOval(x, min(y, 16), 16, 16, 14, 15) || inOval(x, min(y, 16), 16, 16, 9, 10) {
			p.tint(x, y, 0, 0)
		}
	})
	p.block(14, 1, 4, 5, 0x7fe3e0)
	p.finish(0)
}
