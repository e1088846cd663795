package tiled_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/orrery/orrery/tiled"
)

// encodings returns the same map in each way that its cells can be written.
func encodings() map[string]string {
	ids := []uint32{1, 0, flipH | flipD | 3, flipV | 0x10000000 | 12}
	layer := func(data string) string {
		return xmlMap(sheet, `<layer name="l" width="2" height="2">`+data+`</layer>`)
	}
	maps := map[string]string{
		"csv":            layer("<data encoding='csv'>\n1,0,\n2684354563, 1342177292\n</data>"),
		"csv in pieces":  layer(`<data encoding="csv">1,&#48;,<!-- a note --><![CDATA[2684354563,]]>1342177292</data>`),
		"elements":       layer("<data>\n <tile gid=\"1\"/>\n <tile/>\n <tile gid=\"2684354563\" />\n <tile gid=\"1342177292\"/>\n</data>"),
		"other elements": layer(`<data><tile gid="1"/><tile></tile><tile  gid='2684354563'/><tile gid="1342177292" more=""/></data>`),
		"array":          jsonMap(jsonSheet, `{"data":[1, 0, 2684354563, 1342177292],"type":"tilelayer","name":"l","unknown":[null,{}]}`),
	}
	for _, c := range []string{"", "gzip", "zlib", "zstd"} {
		maps["base64 "+c] = layer(fmt.Sprintf("<data encoding='base64' compression='%s'>\n   %s\n  </data>", c, packed(c, ids...)))
		maps["JSON base64 "+c] = jsonMap(jsonSheet,
			fmt.Sprintf(`{"type":"tilelayer","name":"l","encoding":"base64","compression":%q,"data":%q}`, c, packed(c, ids...)))
	}
	return maps
}

func TestEveryEncodingGivesTheSameCellsHoweverItWasSaved(t *testing.T) {
	for name, text := range encodings() {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for saved, text := range map[string]string{"plain": text, "Windows": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "UTF-16": wide} {
			t.Run(name+"/"+saved, func(t *testing.T) {
				same(t, tilesOf(load(t, only(text))), []string{"l 0,0 sheet:0", "l 0,1 sheet:2 dh", "l 1,1 sheet:11 v"})
			})
		}
	}
}

func TestCellWithFlagsAloneIsEmpty(t *testing.T) {
	same(t, tilesOf(load(t, only(xmlMap(csvLayer("", flipH, flipV, flipD, 0x10000000))))), nil)
}

func TestChunksLieAnywhereAndTheMapsSizeBoundsNothing(t *testing.T) {
	for _, text := range []string{
		`<map infinite="1" width="2000000000" height="2000000000" tilewidth="16" tileheight="16">` + sheet +
			`<layer name="l" width="2000000000" height="2000000000"><data encoding="base64" compression="zlib">
			<chunk x="-1" y="-17" width="3" height="1">` + packed("zlib", 1, 0, 2) + `</chunk>
			<chunk x="1000000" y="5" width="1" height="2">` + packed("zlib", 0, 3) + `</chunk></data></layer>
			<layer name="empty"><data encoding="csv"/></layer></map>`,
		`{"infinite":true,"tilewidth":16,"tileheight":16,"tilesets":[` + jsonSheet + `],"layers":[{"type":"tilelayer","name":"l","chunks":[
			{"x":-1,"y":-17,"width":3,"height":1,"data":[1,0,2]},{"x":1000000,"y":5,"width":1,"height":2,"data":[0,3]}]}]}`,
	} {
		m := load(t, only(text))
		same(t, tilesOf(m), []string{"l -1,-17 sheet:0", "l 1,-17 sheet:1", "l 1000000,6 sheet:2"})
		same(t, bounds(tiled.Object{Min: m.Min, Max: m.Max}), [4]float64{-16, -272, 16000016, 112})
	}
}

func TestTileBelongsToTheLastTilesetThatStartsBeforeIt(t *testing.T) {
	m := load(t, files{
		"maps/m":       xmlMap(`<tileset firstgid="100" source="..\sets\B.TSJ"/>`, sheet, csvLayer("", 99, 100, 140, 0)),
		"sets/B.TSJ":   `{"type":"tileset","name":"b","tilecount":2,"tiles":[{"id":40,"class":"tree"},{"id":0,"type":"rock"}]}`,
		"sets/unnamed": "is not opened",
	})
	same(t, tilesOf(m), []string{"l 0,0 sheet:98", "l 1,0 b:0", "l 0,1 b:40"})
	var classes []string
	for tile := range m.Tiles() {
		classes = append(classes, tile.Class)
	}
	same(t, classes, []string{"", "rock", "tree"})
}

func TestGroupsNestAThousandDeep(t *testing.T) {
	for _, text := range []string{
		xmlMap(sheet, strings.Repeat(`<group name="g">`, 1000)+csvLayer("", 1, 0, 0, 0)+strings.Repeat(`</group>`, 1000)),
		jsonMap(jsonSheet, strings.Repeat(`{"type":"group","name":"g","layers":[`, 1000)+
			`{"type":"tilelayer","name":"l","data":[1,0,0,0]}`+strings.Repeat(`]}`, 1000)),
	} {
		same(t, tilesOf(load(t, only(text))), []string{strings.Repeat("g/", 1000) + "l 0,0 sheet:0"})
	}
}

func TestOtherOrientationsListTheirTilesButPlaceNothing(t *testing.T) {
	for _, orientation := range []string{"isometric", "staggered", "hexagonal", "oblique"} {
		m := load(t, only(strings.Replace(xmlMap(sheet, csvLayer(solid, 0, 2, 0, 0)), "orthogonal", orientation, 1)))
		same(t, tilesOf(m), []string{"l 1,0 sheet:1"})
		same(t, m.Max, v(0, 0))
		_, err := m.Walls()
		wantError(t, err, "maps/m: the map is "+orientation)
		_, err = m.Objects()
		wantError(t, err, "maps/m: the map is "+orientation)
	}
}
