package tiled_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/orrery/orrery/space"
)

// inRooms makes rooms of 8 by 8 cells, with a door in each wall.
func inRooms(x, y int) bool { return (x%9 == 0 || y%9 == 0) && x%9 != 4 && y%9 != 4 }

// largeMap has 1000 by 1000 cells in four layers: three full of random tiles, and one of solid rooms.
func largeMap(encoding string) string {
	random := rand.New(rand.NewPCG(1, 2))
	var layers []string
	for layer := range 4 {
		ids, properties := make([]uint32, 1000*1000), [2]string{"", "[]"}
		for i := range ids {
			if layer < 3 || inRooms(i%1000, i/1000) {
				ids[i] = 1 + random.Uint32N(200)
			}
		}
		if layer == 3 {
			properties = [2]string{solid, `[{"name":"solid","type":"bool","value":true}]`}
		}
		list := strings.Trim(fmt.Sprint(ids), "[]")
		data := ""
		switch encoding {
		case "json":
			layers = append(layers, `{"type":"tilelayer","properties":`+properties[1]+`,"data":[`+strings.ReplaceAll(list, " ", ", ")+`]}`)
			continue
		case "csv":
			data = `<data encoding="csv">` + strings.ReplaceAll(list, " ", ",")
		case "elements":
			data = `<data><tile gid="` + strings.ReplaceAll(list, " ", "\"/>\n   <tile gid=\"") + `"/>`
		default:
			data = `<data encoding="base64" compression="` + encoding + `">` + packed(encoding, ids...)
		}
		layers = append(layers, "<layer>"+properties[0]+data+"</data></layer>")
	}
	if encoding == "json" {
		return strings.Replace(jsonMap(jsonSheet, strings.Join(layers, ",")), `"width":2,"height":2`, `"width":1000,"height":1000`, 1)
	}
	return strings.Replace(xmlMap(sheet, strings.Join(layers, "")), `width="2" height="2"`, `width="1000" height="1000"`, 1)
}

func BenchmarkLoadWithWalls1000x1000x4(b *testing.B) {
	for _, encoding := range []string{"csv", "zlib", "zstd", "json", "elements"} {
		b.Run(encoding, func(b *testing.B) {
			text := largeMap(encoding)
			b.ReportAllocs()
			for b.Loop() {
				wallsOf(b, only(text))
			}
		})
	}
}

func BenchmarkSlideAmongWalls(b *testing.B) {
	for _, side := range []int{28, 1000} {
		b.Run(fmt.Sprintf("%dx%d", side, side), func(b *testing.B) {
			walls, room := wallsOf(b, only(square(side, inRooms))), float64(side/18*9*16)
			steps := []space.Vec{v(6, 2), v(-2, 6), v(-6, -2), v(2, -6)}
			body := space.Body{Radius: 9, Centre: v(room+40, room+40)} // too wide for the doors
			for i := 0; b.Loop(); i++ {
				body.Centre, _, _ = walls.Slide(body, body.Centre.Add(steps[i/30%4]))
			}
		})
	}
}
