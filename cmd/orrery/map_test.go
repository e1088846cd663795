package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// mapOutput runs the command on a map whose tileset lies in the folder above.
func mapOutput(t *testing.T, orientation string, flags ...string) (string, int) {
	t.Chdir(t.TempDir())
	err := os.WriteFile("set.tsx", []byte(`<tileset name="a &quot;set&quot;" tilewidth="8" tileheight="8"/>`), 0o600)
	if err == nil {
		err = os.Mkdir("maps", 0o700)
	}
	t.Chdir("maps")
	if err == nil {
		err = os.WriteFile("m.tmx", []byte(`<map orientation="`+orientation+`" width="2" height="1" tilewidth="8" tileheight="8">
			<tileset firstgid="1" source="../set.tsx"/><group name="g"><layer name="l" visible="0"><data encoding="csv">0,2684354563</data></layer></group>
			<objectgroup name="o"><object id="4" name="n" type="wall" x="-9" y="-9" width="5" height="5"/></objectgroup></map>`), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	status := run(t.Context(), &terminal{&out, &out}, append([]string{"map", "m.tmx"}, flags...))
	return out.String(), status
}

func TestMapIsListedAsJSON(t *testing.T) {
	tiles := `"tilewidth":8,"tileheight":8,"tiles":[{"layer":"g/l","x":1,"y":0,"tileset":"a \"set\"","id":2,"flip":"dh"}],`
	object := `"objects":[{"layer":"o","id":4,"name":"n","class":"wall","shape":"rectangle","properties":{}`
	for orientation, rest := range map[string]string{
		"orthogonal": `,"bounds":[-9,-9,-4,-4]}]}`,
		"hexagonal":  `}],"note":"m.tmx: the map is hexagonal, and the bounds of objects are supported only on orthogonal maps"}`,
	} {
		var got, want any
		out, status := mapOutput(t, orientation, "--json")
		check(t, json.Unmarshal([]byte(`{"orientation":"`+orientation+`",`+tiles+object+rest), &want))
		if err := json.Unmarshal([]byte(out), &got); err != nil || status != 0 || !cmp.Equal(got, want) {
			t.Errorf("status %d, %v, %s", status, err, cmp.Diff(want, got))
		}
	}
}

func TestMapIsSummedUpOrAskedAboutAPixel(t *testing.T) {
	for _, c := range []struct {
		orientation, flags, want string
		status                   int
	}{
		{"orthogonal", "", "  g/l  1 tile, hidden\n  o    1 object\n\nObjects\n  wall  1\n\nWalls: 1 shape\n", 0},
		{"orthogonal", "--solid -5,-8.5", "true\n", 0},
		{"orthogonal", "--solid=-3,-5", "false\n", 0},
		{"orthogonal", "--solid -9,-9", "true\n", 0},
		{"orthogonal", "--solid -4,-5", "false\n", 0},
		{"orthogonal", "--solid -5,-4", "false\n", 0},
		{"orthogonal", "--solid 5", `"5" is not a pixel`, 2},
		{"orthogonal", "--solid 1,1 --json", "can't be used together", 2},
		{"isometric", "", "not supported on isometric maps", 0},
		{"isometric", "--solid 1,1", "m.tmx: the map is isometric", 1},
		{"round", "--json", "m.tmx:1:1: unknown orientation", 1},
	} {
		if out, status := mapOutput(t, c.orientation, strings.Fields(c.flags)...); !strings.Contains(out, c.want) || status != c.status {
			t.Errorf("%+v: status %d:\n%s", c, status, out)
		}
	}
}

func TestMapSuggestsItsWallsAndReadsTheProjectAboveIt(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("game.tiled-project", []byte(`{"folders": ["."], "propertyTypes": [
		{"type": "class", "name": "blocker", "useAs": ["object"], "members": [{"name": "solid", "type": "bool", "value": true}]}]}`), 0o600))
	check(t, os.Mkdir("maps", 0o700))
	t.Chdir("maps")
	check(t, os.WriteFile("m.tmx", []byte(`<map width="2" height="1" tilewidth="8" tileheight="8">
		<tileset firstgid="1" name="set"/><layer name="Collision"><data encoding="csv">0,1</data></layer>
		<objectgroup name="o"><object id="1" type="blocker" x="0" y="20" width="5" height="5"/></objectgroup></map>`), 0o600))
	for flags, want := range map[string]string{
		"":                              "Walls: 1 shape\n" + `"Collision" is not solid. If it should be, call m.Walls("Collision") in the game, and try it here with --walls "Collision".`,
		"--walls Collision":             "Walls: 2 shapes",
		"--walls Collision --solid 9,1": "true",
		"--walls collision":             `no layer, class or true property is named "collision"; the map has ["Collision" "blocker" "o" "solid"]`,
	} {
		var out strings.Builder
		run(t.Context(), &terminal{&out, &out}, append([]string{"map", "m.tmx"}, strings.Fields(flags)...))
		if !strings.HasSuffix(out.String(), want+"\n") {
			t.Errorf("with %q it printed:\n%s", flags, &out)
		}
	}
}
