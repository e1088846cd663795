package main

const (
	plaster rgb = 0xdcc9a4
	glow    rgb = 0xffd479
	iron    rgb = 0x3c3a4e
)

func house(roof rgb) func(pen) {
	return func(p pen) {
		p.box(5, 42, 70, 36, plaster)
		p.speckle(60, plaster.lit(-6))
		p.masonry(5, 70, 70, 9, 8, 5, 0x8c8490)
		for _, x := range []int{5, 28, 49, 72} {
			p.block(x, 44, 3, 26, wood.lit(-25))
		}
		p.box(5, 44, 70, 4, plaster.lit(-45))
		for _, x := range []int{12, 56} {
			p.block(x-1, 52, 14, 13, wood.lit(-30))
			p.box(x, 53, 12, 10, glow)
			p.box(x+5, 53, 2, 10, wood.lit(-30))
			p.box(x, 57, 12, 1, wood.lit(-30))
			p.block(x-2, 64, 16, 3, leaf)
		}
		p.box(33, 55, 14, 24, wood.lit(-45))
		for x := 34; x < 46; x += 3 {
			p.block(x, 56, 3, 23, wood)
		}
		p.box(43, 67, 2, 2, glow)
		p.masonry(1, 8, 78, 15, 6, 5, roof.lit(14))
		p.masonry(1, 23, 78, 21, 6, 5, roof)
		p.block(1, 6, 78, 3, roof.lit(-25))
		p.masonry(58, 3, 10, 14, 5, 4, 0x8c8490)
		p.block(57, 1, 12, 3, 0x6c6478)
		p.finish(0)
	}
}

func stall(p pen) {
	p.block(3, 14, 3, 31, wood.lit(-20))
	p.block(42, 14, 3, 31, wood.lit(-20))
	p.masonry(3, 33, 42, 13, 14, 4, wood)
	p.block(2, 31, 44, 4, wood.lit(25))
	for n, ware := range []rgb{0xd8524a, 0x5ab4e0, 0xd8524a, 0x8fd16a, 0xf2c94c} {
		p.ball(10+7*n, 29, 3, ware)
	}
	for n := range 7 {
		stripe := []rgb{0xc2483f, 0xf0e4c8}[n%2]
		p.oval(6+6*n, 17, 3, 3, stripe.lit(-18))
		p.block(3+6*n, 3, 6, 14, stripe)
	}
	p.finish(0)
}

func fountain(p pen) {
	const stone rgb = 0xb0acb8
	p.oval(24, 32, 23, 15, stone.lit(-32))
	p.oval(24, 27, 23, 15, stone)
	p.oval(24, 27, 19, 12, stone.lit(-40))
	p.oval(24, 28, 19, 11, water)
	p.oval(24, 29, 11, 6, water.lit(30))
	p.oval(24, 29, 9, 5, water.lit(8))
	p.block(21, 15, 6, 15, stone.lit(-12))
	p.oval(24, 15, 9, 4, stone.lit(-25))
	p.oval(24, 13, 9, 4, stone.lit(8))
	p.oval(24, 13, 7, 2, water.lit(35))
	p.box(23, 4, 2, 9, 0xcdeeff)
	p.box(21, 5, 6, 2, 0xcdeeff)
	for _, x := range []int{15, 32} {
		p.box(x, 15, 1, 13, 0xa5dcf5)
	}
	p.finish(0)
}

// archway is the way down to the dungeon.
func archway(p pen) {
	p.masonry(1, 6, 62, 42, 10, 6, 0x6f6c88)
	for x := 1; x < 63; x += 13 {
		p.block(x, 1, 10, 6, 0x7c7996)
	}
	p.oval(32, 30, 17, 17, 0xa09db8)
	p.box(15, 30, 34, 18, 0xa09db8)
	p.oval(32, 30, 13, 13, ink)
	p.box(19, 30, 26, 18, ink)
	for step := range 4 {
		p.box(19, 45-3*step, 26, 2, rgb(0x6f6c88).lit(-18*step))
	}
	p.ball(32, 13, 4, 0xe8e0cc)
	p.box(29, 12, 2, 2, ink)
	p.box(33, 12, 2, 2, ink)
	p.finish(0)
}

func lampPost(p pen) {
	p.box(7, 10, 2, 18, iron)
	p.block(5, 26, 6, 3, iron)
	p.box(4, 3, 8, 8, iron)
	p.box(5, 4, 6, 6, glow)
	p.box(7, 5, 2, 4, 0xfff6d8)
	p.box(6, 1, 4, 2, iron)
	p.finish(6)
}

func noticeboard(p pen) {
	p.block(4, 8, 3, 21, wood.lit(-25))
	p.block(25, 8, 3, 21, wood.lit(-25))
	p.masonry(3, 6, 26, 17, 26, 4, wood)
	p.block(1, 3, 30, 4, 0x9c4038)
	for n := range 3 {
		x, y := 5+8*n, 9+n%2*2
		p.block(x, y, 6, 9, 0xf0e4c8)
		p.box(x+1, y+3, 4, 1, wood)
		p.box(x+1, y+5, 3, 1, wood)
	}
	p.finish(15)
}

func fence(p pen) {
	p.block(0, 6, 16, 2, wood)
	p.block(0, 10, 16, 2, wood)
	p.block(6, 3, 4, 12, wood.lit(10))
	p.finish(0)
}

func barrel(p pen) {
	p.oval(8, 11, 6, 4, wood.lit(-15))
	p.box(2, 4, 12, 7, wood)
	p.box(10, 4, 4, 8, wood.lit(-18))
	p.box(2, 9, 12, 1, iron)
	p.oval(8, 4, 6, 3, iron.lit(30))
	p.oval(8, 4, 5, 2, wood.lit(22))
	p.finish(8)
}

func crate(p pen) {
	p.block(1, 1, 14, 4, wood.lit(35))
	p.block(1, 5, 14, 10, wood.lit(10))
	p.masonry(3, 7, 10, 6, 3, 7, wood.lit(-12))
	p.finish(0)
}
