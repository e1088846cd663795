package main

const (
	slab  rgb = 0x6a6880
	brick rgb = 0x7a7090
	gold  rgb = 0xe0b04a
	cloth rgb = 0x9a3040
)

func flagstones(p pen) {
	p.box(0, 0, p.w, p.h, slab.lit(-18))
	for n := range 3 {
		p.block(n*tile, 0, 15, 15, slab.lit(3*n-3))
	}
	for n := range 4 {
		p.block(48+n%2*8, n/2*8, 7, 7, slab.lit(p.rand.IntN(11)-7))
	}
	p.speckle(36, slab.lit(-8))
	for i := range 7 { // a crack
		p.dot(36+i, 3+i+p.rand.IntN(2), slab.lit(-28))
	}
}

// wallTops draws rock from above, with a rim on the open sides, which are numbered as for verges.
func wallTops(p pen) {
	p.box(0, 0, p.w, p.h, 0x14111f)
	for sides := range 16 {
		t := p.tile(sides)
		for bit, rim := range [][6]int{{0, 0, 16, 5, 8, 5}, {11, 0, 5, 16, 5, 8}, {0, 11, 16, 5, 8, 5}, {0, 0, 5, 16, 5, 8}} {
			if sides>>bit&1 == 1 {
				t.box(rim[0], rim[1], rim[2], rim[3], brick.lit(-30))
				for n := range 2 {
					t.block(rim[0]+n*(rim[2]-rim[4]), rim[1]+n*(rim[3]-rim[5]), rim[4], rim[5], brick.lit(14+t.rand.IntN(12)))
				}
			}
		}
	}
}

func bricks(p pen) {
	for row := range 4 {
		p.masonry(0, 8*row, p.w, 8, 8, 4, brick.lit(-8-7*row))
	}
	p.box(0, 0, p.w, 1, brick.lit(-55))
	p.box(0, 31, p.w, 1, brick.lit(-55))
	last := p.tile(3) // has a drain
	last.box(4, 19, 8, 9, ink)
	last.box(6, 19, 1, 9, iron.lit(30))
	last.box(9, 19, 1, 9, iron.lit(30))
}

// wallShadows fall from the north, the west, and both.
func wallShadows(p pen) {
	p.each(func(x, y int) {
		north, west := 7-y, 5-x%tile
		if depth := []int{north, west, max(north, west)}[x/tile]; depth > 0 {
			p.tint(x, y, ink, uint8(30+(depth+1)/2*22))
		}
	})
}

func banner(p pen) {
	p.block(3, 4, 10, 18, cloth)
	for row := range 4 {
		p.box(4+row, 22+row, 8-2*row, 1, cloth.lit(-15))
	}
	p.oval(8, 13, 3, 4, gold)
	p.oval(8, 13, 1, 2, cloth)
	p.block(2, 3, 12, 2, gold)
	p.finish(0)
}

func pillar(p pen) {
	p.box(3, 6, 10, 21, brick.lit(18))
	p.box(5, 6, 2, 21, brick.lit(42))
	p.box(10, 6, 3, 21, brick.lit(-12))
	p.block(1, 1, 14, 4, brick.lit(40))
	p.block(1, 5, 14, 2, brick.lit(-5))
	p.block(1, 26, 14, 5, brick.lit(10))
	p.finish(8)
}

func tomb(p pen) {
	p.block(1, 22, 14, 8, brick.lit(-15))
	p.block(1, 2, 14, 22, brick.lit(28))
	p.box(7, 6, 2, 14, brick.lit(-12))
	p.box(4, 10, 8, 2, brick.lit(-12))
	p.finish(8)
}

// carpet and pool are three tiles by three, whose middle ones repeat.
func carpet(p pen) {
	p.box(2, 2, 44, 44, cloth.lit(-30))
	p.box(4, 4, 40, 40, gold.lit(-15))
	p.box(5, 5, 38, 38, cloth.lit(-8))
	p.each(func(x, y int) {
		if dx, dy := max(x%8-4, 4-x%8), max(y%8-4, 4-y%8); dx+dy == 2 && min(x, y) > 7 && max(x, y) < 40 {
			p.dot(x, y, cloth.lit(12))
		}
	})
}

func pool(p pen) {
	p.masonry(0, 0, 48, 48, 8, 4, 0x9a96ac)
	p.box(4, 4, 40, 40, water.lit(-55))
	p.box(4, 8, 40, 36, water.lit(-15))
	for range 26 {
		p.box(6+p.rand.IntN(32), 10+p.rand.IntN(32), 2+p.rand.IntN(3), 1, water.lit(p.rand.IntN(40)))
	}
}

func stairs(p pen) {
	p.box(1, 1, 30, 30, brick.lit(-35))
	for step := range 7 {
		p.block(4, 2+4*step, 24, 4, rgb(0xfff0c4).lit(-8*step))
	}
	p.block(1, 1, 3, 30, brick.lit(20))
	p.block(28, 1, 3, 30, brick.lit(20))
	p.finish(0)
}

func bones(p pen) {
	const bone rgb = 0xd8d0bc
	p.ball(5, 6, 3, bone)
	p.dot(4, 6, ink)
	p.dot(6, 6, ink)
	p.box(8, 12, 6, 1, bone)
	p.box(7, 11, 1, 3, bone)
	p.box(14, 11, 1, 3, bone)
}

func rubble(p pen) {
	for range 9 {
		x, y := p.rand.IntN(2)*tile+1+p.rand.IntN(11), 1+p.rand.IntN(11)
		p.box(x, y+1, 3, 2, slab.lit(-35))
		p.box(x, y, 2+p.rand.IntN(2), 2, slab.lit(22))
	}
}

func moss(p pen) {
	p.each(func(x, y int) {
		if inOval(x%tile, y, 8, 8, 7, 5+x/tile*2) && p.rand.IntN(5) > 1 {
			p.tint(x, y, leaf.lit(p.rand.IntN(30)), 130)
		}
	})
}
