package tiled_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/orrery/orrery/tiled"
)

const project = `{"folders": ["."], "propertyTypes": [
	{"type": "enum", "name": "Metal", "storageType": "string", "values": ["iron", "gold"]},
	{"type": "class", "name": "door", "useAs": ["object", "tile"], "members": [
		{"name": "solid", "type": "bool", "value": true},
		{"name": "life", "type": "int", "value": 10},
		{"name": "lock", "type": "class", "propertyType": "Lock", "value": {"pins": 5}}]},
	{"type": "class", "name": "Lock", "useAs": ["property"], "members": [
		{"name": "metal", "type": "string", "propertyType": "Metal", "value": "iron"},
		{"name": "pins", "type": "int", "value": 3}]},
	{"type": "class", "name": "rock", "useAs": ["layer"], "members": [{"name": "solid", "type": "bool", "value": true}]},
	{"type": "class", "name": "cave", "members": [{"name": "dark", "type": "bool", "value": true}]}
]}`

const doorSheet = `<tileset firstgid="1" name="sheet" tilewidth="16" tileheight="16" columns="4"><image source="sheet.png"/>
	<tile id="1" type="door"><properties><property name="life" type="int" value="20"/></properties></tile></tileset>`

func inProject(text string) files { return files{"maps/m": text, "game.tiled-project": project} }

func TestWhatIsSolidByItsClassIsAWall(t *testing.T) {
	doors := objectLayer(
		`<object type="door" x="0" y="40" width="8" height="8"/>`,
		`<object type="door" x="16" y="40" width="8" height="8">`+notSolid+`</object>`,
		`<object type="rock" x="32" y="40" width="8" height="8"/>`, // that class is for layers
	)
	rock := `<layer name="r" class="rock"><data encoding="csv">0,0,0,1</data></layer>`
	f := inProject(xmlMap(doorSheet, csvLayer("", 1, 2, 0, 0), rock, doors))
	wantWalls(t, f, points{v(24, 8), v(24, 24), v(4, 44)}, points{v(8, 8), v(20, 44), v(36, 44)})

	f = inProject(jsonMap(jsonSheet, `{"type":"tilelayer","class":"rock","data":[1,0,0,0]}`))
	wantWalls(t, f, points{v(8, 8)}, points{v(24, 8)})
}

func TestAClassGivesWhatNothingElseStatesAtEveryDepth(t *testing.T) {
	lock := func(metal string, pins float64) map[string]any { return map[string]any{"metal": metal, "pins": pins} }
	want := []tiled.Properties{
		{"solid": true, "life": 10.0, "lock": lock("iron", 5)},
		{"solid": true, "life": 20.0, "lock": lock("iron", 5)},
		{"key": lock("gold", 3)},
	}
	inXML := xmlMap(doorSheet, objectLayer(`<object type="door"/>`, `<object gid="2"/>`,
		`<object><properties><property name="key" type="class" propertytype="Lock">
			<properties><property name="metal" propertytype="Metal" value="gold"/></properties></property></properties></object>`))
	inJSON := jsonMap(`{"firstgid":1,"tiles":[{"id":1,"type":"door","properties":[{"name":"life","type":"int","value":20}]}]}`,
		`{"type":"objectgroup","objects":[{"type":"door"},{"gid":2},
			{"properties":[{"name":"key","type":"class","propertytype":"Lock","value":{"metal":"gold"}}]}]}`)
	for _, text := range []string{inXML, inJSON} {
		var got []tiled.Properties
		for _, o := range objectsOf(t, inProject(text)) {
			got = append(got, o.Properties)
		}
		same(t, got, want)
	}
	same(t, load(t, inProject(strings.Replace(inXML, "<map ", `<map class="cave" `, 1))).Properties, tiled.Properties{"dark": true})
}

func TestTheNearestProjectIsReadUnlessOneIsNamed(t *testing.T) {
	text := strings.Replace(xmlMap(), "<map ", `<map class="cave" `, 1)
	f := inProject(text)
	f["maps/Near.TILED-PROJECT"], f["maps/._Near.tiled-project"] = `{"folders": []}`, "\x00"
	same(t, load(t, f).Properties, nil)

	f["maps/other.tiled-project"] = project
	_, err := f.load()
	wantError(t, err, "maps/Near.TILED-PROJECT, maps/other.tiled-project; name one")

	m, err := tiled.LoadInProject(fstest.MapFS{"maps/m": {Data: []byte(text)}, "art/p": {Data: []byte(project)}}, "art/p", "maps/m")
	if err != nil {
		t.Fatal(err)
	}
	same(t, m.Properties, tiled.Properties{"dark": true})
}

func TestAFaultyProjectIsNamed(t *testing.T) {
	class := func(name, inner int) string {
		member := fmt.Sprintf(`"type":"class","propertyType":"c%d","value":{}`, inner)
		return fmt.Sprintf(`{"type":"class","name":"c%d","members":[{"name":"a",%s},{"name":"b",%[2]s}]}`, name, member)
	}
	var doubling []string
	for i := range 64 {
		doubling = append(doubling, class(i, i+1))
	}
	for want, text := range map[string]string{
		"p.tiled-project:1:13: the file is cut short": `{"folders":[`,
		"the file is not a Tiled project":             `{}`,
		`class "c1" is a member of itself`:            `{"propertyTypes":[` + class(1, 2) + "," + class(2, 1) + `]}`,
		`unknown type "Class"`:                        `{"propertyTypes":[{"type":"Class","name":"a","members":[]}]}`,
		"passes the limit":                            `{"propertyTypes":[` + strings.Join(doubling, ",") + `]}`,
	} {
		_, err := files{"maps/m": xmlMap(), "p.tiled-project": text}.load()
		wantError(t, err, want)
	}
}

func TestAGameNamesWhatElseIsSolid(t *testing.T) {
	tiles := `<tileset firstgid="1" name="sheet" tilewidth="16" tileheight="16"><tile id="1">` + notSolid + `</tile>
		<tile id="2"><properties><property name="collides" type="bool" value="true"/></properties></tile></tileset>`
	m := load(t, only(xmlMap(tiles, csvLayer("", 0, 0, 3, 1),
		`<group name="g"><layer name="Collision" class="meta"><data encoding="csv">1,2,0,0</data></layer></group>`,
		objectLayer(`<object type="Fence" x="40" width="16" height="16"/>`))))
	for names, want := range map[string]string{
		"": ".....", "Collision": "#....", "g/Collision": "#....", "g": "#....", "meta": "#....", "collides": "..#..", "Fence Collision": "#...#",
	} {
		walls, err := m.Walls(strings.Fields(names)...)
		if err != nil {
			t.Fatal(err)
		}
		got := []byte(".....")
		for i, p := range (points{v(8, 8), v(24, 8), v(8, 24), v(24, 24), v(48, 8)}) {
			if walls.Contains(p) {
				got[i] = '#'
			}
		}
		same(t, names+": "+string(got), names+": "+want)
	}
	_, err := m.Walls("Colision")
	wantError(t, err, `no layer, class or true property is named "Colision"`)
}

func FuzzProject(f *testing.F) {
	f.Add(project)
	f.Fuzz(func(t *testing.T, text string) {
		f := inProject(xmlMap(doorSheet, objectLayer(`<object type="door"/>`)))
		f["game.tiled-project"] = text
		if _, err := f.load(); err != nil && !strings.HasPrefix(err.Error(), "game.tiled-project:") && !strings.HasPrefix(err.Error(), "maps/m:") {
			t.Fatalf("the error names no file: %v", err)
		}
	})
}
