package tiled_test

import (
	"fmt"
	"io/fs"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/orrery/orrery/internal/assets/tmx"
	"github.com/orrery/orrery/tiled"
)

func withData(data string) files { return only(xmlMap(sheet, `<layer name="l">`+data+`</layer>`)) }

// broken returns maps by their errors.
func broken() map[string]files {
	instance := xmlMap(objectLayer(`<object id="7" template="a.tx"/>`))
	return map[string]files{
		`maps/m: cannot read the map: file does not exist`:                   {},
		`maps/m:1:1: the file is empty`:                                      only(" \n"),
		`maps/m:1:1: the file is neither XML nor JSON`:                       only("1,2,3"),
		`maps/m:1:1: the file holds a "tileset", not a Tiled map`:            only(sheet),
		`maps/m:1:1: the file is not a Tiled map`:                            only(`{"name":"a package"}`),
		`maps/m:2:17: the file is not UTF-8`:                                 only(xmlMap("<group name=\"caf\xe9\"/>")),
		`maps/m:3:4: the file is cut short`:                                  only("<map>\n<layer><data encoding='csv'>1,\n2,3"),
		`maps/m:2:20: the file is cut short`:                                 only("{\n" + `"layers":[{"data":[`),
		`maps/m:4:9: bad XML: element <data> closed by </layer>`:             only("<map><layer><data>\n1,\n2\n</layer>"),
		`maps/m:2:8: bad JSON: invalid character '2'`:                        only("{\n" + `"a":[1 2]}`),
		`maps/m:1:3: bad JSON: invalid character '{' after top-level`:        only(`{}{}`),
		`maps/m:1:1: the map's tilewidth and tileheight are 0 and 0`:         only(`<map/>`),
		`maps/m:1:1: unknown orientation "round"`:                            only(`<map orientation="round"/>`),
		`maps/m:2:1: sets/a.tsx: cannot read the tileset: file does not`:     only(xmlMap(`<tileset firstgid="1" source="../sets/a.tsx"/>`)),
		`../a.tsx: cannot read the tileset: file does not exist, or lies`:    only(xmlMap(`<tileset firstgid="1" source="../../a.tsx"/>`)),
		`maps/m:2:1: maps: cannot read the tileset: it is not a plain file`:  only(xmlMap(`<tileset firstgid="1" source="."/>`)),
		`maps/m:2:23: layer "o": object 7: maps/a.tx: cannot read the templ`: only(instance),
		`object 7: maps/a.tx:1:11: x is "1,5", which is not a number`:        {"maps/m": instance, "maps/a.tx": `<template><object x="1,5"/></template>`},
		`maps/m:2:23: layer "o": width is "NaN", which is not a number`:      only(xmlMap(objectLayer(`<object width="NaN"/>`))),
		`maps/m:2:23: layer "o": object 0 has tile 3, which is in no tilese`: only(xmlMap(objectLayer(`<object gid="3"/>`))),
		`maps/m:2:17: layer "l": the cell at 1,0 has tile 9, which is in no`: only(xmlMap(csvLayer("", 0, 9, 0, 0))),
		`maps/m:2:13: property "hp" is "many", which is not a finite number`: only(xmlMap(`<properties><property name="hp" type="int" value="many"/></properties>`)),
		`maps/m:3:11: layer "l": it has no data`:                             only(jsonMap("", `{"type":"tilelayer","name":"l"}`)),
		`maps/m:3:17: layer "l": its data is cut short: it has 3 cells, and`: withData(`<data encoding="csv">1,1,1</data>`),
		`maps/m:3:11: layer "l" has the unknown type "tiles"`:                only(jsonMap("", `{"type":"tiles","name":"l","data":[]}`)),
		`its data has more than the 4 cells`:                                 withData(`<data>` + strings.Repeat("<tile/>", 5) + `</data>`),
		`cell 2 of its data is "4294967296", which is not a tile id`:         withData(`<data encoding="csv">1,4294967296,1,1</data>`),
		`cell 3 of its data is "", which is not a tile id`:                   withData(`<data encoding="csv">1,1,,1,1</data>`),
		`unknown compression "lzma"`:                                         withData(`<data encoding="base64" compression="lzma">AAAA</data>`),
		`its zlib data is cut short`:                                         withData(`<data encoding="base64" compression="zlib">` + packed("zlib", 1, 2, 3, 4)[:16] + `</data>`),
		`its gzip data is damaged`:                                           withData(`<data encoding="base64" compression="gzip">` + packed("zlib", 1, 2, 3, 4) + `</data>`),
		`these files form a loop: maps/a.tx -> maps/b.tx -> maps/a.tx`: {
			"maps/m": instance, "maps/a.tx": `<template><object template="b.tx"/></template>`, "maps/b.tx": `{"object":{"template":"./a.tx"}}`,
		},
		`these files form a loop: maps/a.tx -> maps/s -> maps/a.tx`: {
			"maps/m": instance, "maps/a.tx": `<template><tileset firstgid="1" source="s"/><object/></template>`,
			"maps/s": `<tileset><tile id="0"><objectgroup><object template="a.tx"/></objectgroup></tile></tileset>`,
		},
	}
}

func TestBrokenMapNamesTheFileThePlaceAndTheCause(t *testing.T) {
	for want, f := range broken() {
		_, err := f.load()
		wantError(t, err, want)
	}
}

func TestBadWallNamesItsOwner(t *testing.T) {
	vast := `<object id="5" type="wall"><polygon points="0,0 9,9 9e12,0"/></object>`
	for want, text := range map[string]string{
		`maps/m: layer "o": object 5: polygon has the coordinates`: xmlMap(objectLayer(vast)),
		`maps/m: layer "l": cell 1,0: tile 0 of maps/m: shape 5: polygon has the coordinates`: xmlMap(
			`<tileset firstgid="1"><tile id="0">`+objectLayer(vast)+`</tile></tileset>`, csvLayer("", 0, 1, 0, 0)),
		`maps/m: layer "o": property "solid" is "yes"; make it a bool`: xmlMap(objectLayer(`<properties><property name="solid" value="yes"/></properties>`)),
	} {
		_, err := load(t, only(text)).Walls()
		wantError(t, err, want)
	}
}

func TestHugeSizesAndBombsAreRefusedWithoutTheirMemory(t *testing.T) {
	sized := func(side int, data string) files {
		return only(xmlMap(sheet, fmt.Sprintf(`<layer width="%d" height="%[1]d">%s</layer>`, side, data)))
	}
	zeros := make([]uint32, 8<<20)
	bomb := func(c string) files {
		return sized(2, `<data encoding="base64" compression="`+c+`">`+packed(c, zeros...)+`</data>`)
	}
	for _, c := range []struct {
		files
		want string
	}{
		{sized(4000000000, `<data encoding="csv">1</data>`), "4000000000 x 4000000000 cells is too large"},
		{sized(5000, `<data encoding="csv">1</data>`), "cut short"},
		{sized(5000, `<data encoding="base64" compression="zstd">`+packed("zstd", 1)+`</data>`), "cut short"},
		{bomb("gzip"), "more than the 4 cells"},
		{bomb("zlib"), "more than the 4 cells"},
		{bomb("zstd"), "more than the 4 cells"},
		{only("<map>" + strings.Repeat("<group>", 3000)), "limit of 2500 levels"},
		{only(`{"a":` + strings.Repeat("[", 3000)), "limit of 2500 levels"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := c.load()
		runtime.ReadMemStats(&after)
		wantError(t, err, c.want)
		if after.TotalAlloc-before.TotalAlloc > 20<<20 {
			t.Errorf("%s: took %d bytes", c.want, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestWhatIsWrittenOnceCannotBeMultipliedWithoutLimit(t *testing.T) {
	many := strings.Repeat(`<object template="a.tx"/>`, 1000)
	_, err := files{
		"maps/m":    xmlMap(objectLayer(many)),
		"maps/a.tx": `<template><object><polyline points="` + strings.Repeat("1,2 ", 10000) + `"/></object></template>`,
	}.load()
	wantError(t, err, "what objects and layers inherit passes the limit")

	chain := files{"maps/m": xmlMap(objectLayer(`<object template="0"/>`))}
	for i := range 40 {
		chain[fmt.Sprint("maps/", i)] = fmt.Sprintf(`<template><object template="%d"/></template>`, i+1)
	}
	_, err = chain.load()
	wantError(t, err, "more than 32 files")

	var zigzag strings.Builder
	for i := range 9000 {
		fmt.Fprintf(&zigzag, "%d,%d ", i, i%2)
	}
	shape := `<tile id="0"><objectgroup><object><polygon points="` + zigzag.String() + `"/></object></objectgroup></tile></tileset>`
	_, err = load(t, only(strings.Replace(square(8, func(int, int) bool { return true }), "</tileset>", shape, 1))).Walls()
	wantError(t, err, "walls pass the limit")
}

// hugeFile says that it has a terabyte.
type hugeFile struct {
	fs.FS
	fs.FileInfo
}

func (h hugeFile) Stat(string) (fs.FileInfo, error) { return h, nil }
func (hugeFile) Size() int64                        { return 1 << 40 }
func (hugeFile) Mode() fs.FileMode                  { return 0 }

func (hugeFile) ReadDir(string) ([]fs.DirEntry, error) { return nil, nil }

func TestHugeFileIsNotOpened(t *testing.T) {
	_, err := tiled.Load(hugeFile{}, "m")
	wantError(t, err, "the limit for a map and its files is 256 MiB")
}

func FuzzLoad(f *testing.F) {
	for _, text := range encodings() {
		f.Add(text, "")
	}
	for _, folder := range broken() {
		f.Add(folder["maps/m"], folder["maps/a.tx"])
	}
	f.Add(xmlMap(xmlProperties, objectLayer(solid, `<object template="a.tx" rotation="30"><capsule/></object>`)), `{"object":{"width":3,"height":9}}`)
	f.Add(strings.ReplaceAll(post("", "", csvLayer("", 1, flipD|1, 0, 0))["maps/m"], "s.tx", "a.tx"), `<template><object><polygon points="0,0 4,1 2,5"/></object></template>`)
	f.Fuzz(func(t *testing.T, text, other string) {
		m, err := tmx.Load(fstest.MapFS{"m": {Data: []byte(text)}, "a.tx": {Data: []byte(other)}}, "m")
		var noWalls error
		if err == nil {
			_, _, noWalls = m.Walls()
			_, err = m.Drawing()
		}
		for _, err := range []error{err, noWalls} {
			if err != nil && !strings.HasPrefix(err.Error(), "m:") {
				t.Errorf("the error does not name the map: %v", err)
			}
		}
	})
}
