package bundle_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestMapIsServedForDrawingOrSaysWhyNot(t *testing.T) {
	withImage := func(image string) string {
		return `{"width":2,"height":1,"tilewidth":8,"tileheight":8,"layers":[{"type":"tilelayer","name":"floor","data":[2,2]}],
			"tilesets":[{"firstgid":1,"tilewidth":8,"tileheight":8,"columns":2,"image":"` + image + `"}]}`
	}
	handler := mustBuild(t, files{
		"web/index.html":    "",
		"web/maps/good.TMJ": withImage("../art/a.png"),
		"web/maps/far.json": withImage("../../a.png"),
		"web/maps/cut.tmx":  "<map>\n<layer",
		"web/maps/iso.tmx":  `<map orientation="isometric" tilewidth="2" tileheight="1"/>`,
	})
	// The block is sprite 1 twice, then 254 empty cells.
	wantText(t, get(handler, "/maps/good.TMJ.tiles").Body.String(), `"source":"../art/a.png"`, `"from":[8,0,8,8]`, `"blocks":[[0,0,"AwEB/QE="]]`)
	for name, want := range map[string]string{
		"far.json": `maps/far.json: layer "floor": the image ../a.png lies outside`,
		"cut.tmx":  "maps/cut.tmx:2:7: the file is cut short",
		"iso.tmx":  "the map is isometric",
	} {
		answer := get(handler, "/maps/"+name+".tiles")
		wantText(t, answer.Body.String(), want)
		if answer.Code != http.StatusUnprocessableEntity {
			t.Errorf("%s: status %d", name, answer.Code)
		}
	}
}

func TestTilesAreBundledOnlyWhenImported(t *testing.T) {
	for script, want := range map[string]bool{
		`import * as all from "orrery"; console.log(all);`:       false,
		`import * as all from "orrery/tiles"; console.log(all);`: true,
	} {
		bundle := get(mustBuild(t, files{"index.html": home, "main.ts": script}), "/main.js").Body.String()
		if strings.Contains(bundle, "parallaxOrigin") != want {
			t.Errorf("%s bundles the tiles: %v", script, !want)
		}
	}
}
