// Art draws Delve's tileset: go run ./art web/maps/tiles.png
package main

import (
	"bytes"
	"image"
	"image/png"
	"log"
	"os"
)

const tile = 16

// sheet says where each picture goes, in tiles. The maps refer to these places, so add new pictures at the end.
var sheet = []struct {
	x, y, width, height int
	draw                func(pen)
}{
	{0, 0, 4, 1, grass}, {4, 0, 4, 1, cobbles}, {8, 0, 4, 1, flagstones}, {12, 0, 4, 1, snow},
	{0, 1, 16, 1, wallTops},
	{0, 2, 4, 2, bricks}, {4, 2, 1, 2, banner}, {5, 2, 1, 2, pillar}, {6, 2, 1, 2, lampPost}, {7, 2, 1, 2, tomb},
	{8, 2, 1, 1, barrel}, {9, 2, 1, 1, crate}, {10, 2, 1, 1, bush}, {11, 2, 1, 1, rock}, {12, 2, 1, 1, fence},
	{13, 2, 3, 1, wallShadows},
	{8, 3, 3, 1, flowers}, {11, 3, 1, 1, bones}, {12, 3, 2, 1, rubble}, {14, 3, 2, 1, moss},
	{0, 4, 16, 1, verges},
	{0, 5, 2, 3, oak}, {2, 5, 2, 3, pine}, {4, 5, 2, 3, snowyPine}, {6, 5, 3, 3, fountain}, {9, 5, 3, 3, stall},
	{12, 5, 4, 3, archway},
	{0, 8, 5, 5, house(0x9c4038)}, {5, 8, 5, 5, house(0x3f6488)}, {10, 8, 3, 3, carpet}, {13, 8, 3, 3, pool},
	{10, 11, 2, 2, stairs}, {12, 11, 2, 2, noticeboard}, {14, 11, 2, 2, gate},
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: art FILE.png")
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, tileset()); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[1], encoded.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}

func tileset() *image.NRGBA {
	all := image.NewNRGBA(image.Rect(0, 0, 16*tile, 13*tile))
	for _, s := range sheet {
		s.draw(newPen(all, image.Rect(s.x*tile, s.y*tile, (s.x+s.width)*tile, (s.y+s.height)*tile)))
	}
	return all
}
