package tiled_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/klauspost/compress/zstd"

	"github.com/orrery/orrery/space"
	"github.com/orrery/orrery/tiled"
)

const (
	flipH = 0x80000000
	flipV = 0x40000000
	flipD = 0x20000000

	solid    = `<properties><property name="solid" type="bool" value="true"/></properties>`
	notSolid = `<properties><property name="solid" type="bool" value="false"/></properties>`

	sheet     = `<tileset firstgid="1" name="sheet" tilewidth="16" tileheight="16" columns="4"><image source="sheet.png"/></tileset>`
	jsonSheet = `{"firstgid":1,"name":"sheet","tilewidth":16,"tileheight":16,"columns":4,"image":"sheet.png"}`
)

// files is a folder whose map is maps/m.
type files map[string]string

func (f files) load() (*tiled.Map, error) {
	folder := fstest.MapFS{}
	for name, text := range f {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tiled.Load(folder, "maps/m")
}

func only(text string) files { return files{"maps/m": text} }

func load(t testing.TB, f files) *tiled.Map {
	t.Helper()
	m, err := f.load()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// xmlMap and jsonMap return a map of 2 by 2 cells of 16 pixels.
func xmlMap(parts ...string) string {
	return `<map orientation="orthogonal" width="2" height="2" tilewidth="16" tileheight="16">` + "\n" + strings.Join(parts, "\n") + "\n</map>"
}

func jsonMap(tileset, layers string) string {
	return `{"type":"map","width":2,"height":2,"tilewidth":16,"tileheight":16,` + "\n" + `"tilesets":[` + tileset + "],\n" + `"layers":[` + layers + "]}"
}

func csvLayer(inside string, a, b, c, d uint32) string {
	return fmt.Sprintf(`<layer name="l">%s<data encoding="csv">%d,%d,%d,%d</data></layer>`, inside, a, b, c, d)
}

func objectLayer(objects ...string) string {
	return `<objectgroup name="o">` + strings.Join(objects, "") + `</objectgroup>`
}

func packed(compression string, ids ...uint32) string {
	var out bytes.Buffer
	w := io.WriteCloser(nil)
	switch compression {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "zlib":
		w = zlib.NewWriter(&out)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	default:
		_ = binary.Write(&out, binary.LittleEndian, ids)
	}
	if w != nil {
		_ = binary.Write(w, binary.LittleEndian, ids)
		_ = w.Close()
	}
	return base64.StdEncoding.EncodeToString(out.Bytes())
}

func tilesOf(m *tiled.Map) (tiles []string) {
	for c := range m.Tiles() {
		tiles = append(tiles, strings.TrimSpace(fmt.Sprintf("%s %d,%d %s:%d %s", c.Layer, c.X, c.Y, c.Tileset, c.ID, c.Flip)))
	}
	return tiles
}

func objectsOf(t *testing.T, f files, classes ...string) []tiled.Object {
	t.Helper()
	objects, err := load(t, f).Objects(classes...)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func wallsOf(t testing.TB, f files) *space.Map {
	t.Helper()
	walls, err := load(t, f).Walls()
	if err != nil {
		t.Fatal(err)
	}
	return walls
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-9), cmpopts.IgnoreUnexported(tiled.Object{})); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %.400v\nwant %s", err, want)
	}
}

func v(x, y float64) space.Vec { return space.Vec{X: x, Y: y} }

func bounds(o tiled.Object) [4]float64 { return [4]float64{o.Min.X, o.Min.Y, o.Max.X, o.Max.Y} }
