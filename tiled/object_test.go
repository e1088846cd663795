package tiled_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/orrery/orrery/space"
	"github.com/orrery/orrery/tiled"
)

func TestBoundsFollowShapeAndRotation(t *testing.T) {
	r := math.Sqrt2
	for object, want := range map[string][4]float64{
		`<object x="10" y="20" width="30" height="4"/>`:                                     {10, 20, 40, 24},
		`<object x="10" y="20" width="30" height="4" rotation="90"/>`:                       {6, 20, 10, 50},
		`<object width="2" height="2" rotation="45"/>`:                                      {-r, 0, r, 2 * r},
		`<object width="2" height="2" rotation="45"><ellipse/></object>`:                    {-1, r - 1, 1, r + 1},
		`<object width="2" height="4" rotation="-45"><capsule/></object>`:                   {r - 1, -1, 2*r + 1, r + 1},
		`<object x="3" y="4" width="9" height="9"><point/></object>`:                        {3, 4, 3, 4},
		`<object x="5" y="5" rotation="180"><polygon points="0,0 4,-2 1,3"/></object>`:      {1, 2, 5, 7},
		`<object x="5" y="5"><polyline points="1,1 -4,2.5"/></object>`:                      {1, 6, 6, 7.5},
		`<object x="1" y="1" width="8" height="2"><text>hi</text></object>`:                 {1, 1, 9, 3},
		`<object x="1" y="20" gid="1"/>`:                                                    {1, 4, 17, 20},
		`<object x="1" y="20" gid="3758096385" width="32" height="8"/>`:                     {1, 12, 33, 20},
		`<object x="1" y="20" gid="1" width="32" height="8" rotation="90"/>`:                {1, 20, 9, 52},
		`<object x="1" y="20" gid="2147483648" width="32" height="8" unknown="attribute"/>`: {1, 20, 33, 28},
	} {
		t.Run(object, func(t *testing.T) { same(t, bounds(objectsOf(t, only(xmlMap(sheet, objectLayer(object))))[0]), want) })
	}
}

func TestTileObjectHangsFromItsTilesetsAnchorAtItsOwnSize(t *testing.T) {
	for anchor, want := range map[string]space.Vec{
		"topleft": v(0, 0), "top": v(-5, 0), "topright": v(-10, 0), "left": v(0, -20), "center": v(-5, -20), "right": v(-10, -20),
		"bottomleft": v(0, -40), "bottom": v(-5, -40), "bottomright": v(-10, -40), "unspecified": v(0, -40),
	} {
		set := `<tileset firstgid="1" tilewidth="99" tileheight="99" objectalignment="` + anchor + `">
			<tile id="7"><image source="a.png" width="10" height="40"/></tile></tileset>`
		o := objectsOf(t, only(xmlMap(set, objectLayer(`<object gid="8"/>`))))[0]
		same(t, []space.Vec{o.Min, o.Size(), o.Centre()}, []space.Vec{want, v(10, 40), want.Add(v(5, 20))})
	}
}

func TestOffsetsOfGroupsAddUp(t *testing.T) {
	want := []tiled.Object{{ID: 3, Layer: "a/b/c", Class: "path", Min: v(12.5, 0), Max: v(14.5, 4), Points: []space.Vec{v(12.5, 0), v(14.5, 4)}}}
	same(t, objectsOf(t, only(xmlMap(`<group name="a" offsetx="10"><group name="b" offsetx="0.5" offsety="-3">
		<objectgroup name="c" offsetx="1" offsety="1"><object id="3" class="path" x="1" y="2"><polyline points="0,0 2,4"/></object>
		<object id="4" type="other"/></objectgroup></group></group>`)), "path"), want)
	same(t, objectsOf(t, only(jsonMap("", `{"type":"group","name":"a","offsetx":10,"layers":[
		{"type":"group","name":"b","offsetx":0.5,"offsety":-3,"layers":[{"type":"objectgroup","name":"c","offsetx":1,"offsety":1,
		"objects":[{"id":3,"type":"path","x":1,"y":2,"polyline":[{"x":0,"y":0},{"x":2,"y":4}]}]}]}]}`))), want)
}

func TestObjectWinsOverTemplateAndTemplateOverTile(t *testing.T) {
	objects := objectsOf(t, files{
		"maps/m": xmlMap(sheet, objectLayer(
			`<object template="t/crate.tj" y="8"/>`,
			`<object template="t/crate.tj" y="8" name="mine" type="box" rotation="0" width="2">
				<properties><property name="c" value="object"/></properties></object>`,
			`<object template="t/crate.tj" gid="1" type=""/>`)),
		"maps/t/crate.tj": `{"type":"template","tileset":{"firstgid":5,"source":"../../own.tsx"},"object":{"gid":6,"name":"crate",
			"rotation":90,"properties":[{"name":"b","value":"template"},{"name":"c","value":"template"}]}}`,
		"own.tsx": `<tileset tilewidth="4" tileheight="8"><image source="x.png"/><tile id="1" type="wood"><properties>
			<property name="a" value="tile"/><property name="b" value="tile"/></properties></tile></tileset>`,
	})
	same(t, objects, []tiled.Object{
		{Layer: "o", Name: "crate", Class: "wood", Min: v(0, 8), Max: v(8, 12), Rotation: 90,
			Properties: tiled.Properties{"a": "tile", "b": "template", "c": "template"}},
		{Layer: "o", Name: "mine", Class: "box", Max: v(2, 8), Properties: tiled.Properties{"a": "tile", "b": "template", "c": "object"}},
		{Layer: "o", Name: "crate", Max: v(16, 16), Rotation: 90, Properties: tiled.Properties{"b": "template", "c": "template"}},
	})
}

const (
	xmlProperties = `<properties>
		<property name="Text">two` + "\r\n" + `lines &amp; more</property><property name="digits" value="12"/>
		<property name="tint" type="color" value="#ff102030"/><property name="sound" type="file" value="../a.ogg"/>
		<property name="hp" type="int" value="-3"/><property name="speed" type="float" value="1.5"/>
		<property name="door" type="object" value="9"/><property name="locked" type="bool" value="true"/>
		<property name="loot" type="class"><properties><property name="gold" type="int" value="5"/>
			<property name="none" type="class"/></properties></property>
		<property name="waves" type="list"><item value="a"/><item type="list"><item type="bool" value="false"/></item>
			<item type="class"><properties><property name="data" type="list"/></properties></item></property></properties>`
	jsonProperties = `[{"name":"Text","value":"two\nlines & more"},{"name":"digits","type":"string","value":"12"},
		{"name":"tint","type":"color","value":"#ff102030"},{"name":"sound","type":"file","value":"../a.ogg"},
		{"name":"hp","type":"int","value":-3},{"name":"speed","type":"float","value":1.5},
		{"name":"door","type":"a newer one","value":9},{"name":"locked","type":"bool","value":true},
		{"name":"loot","type":"class","value":{"gold":5,"none":{}}},
		{"name":"waves","type":"list","value":[{"type":"string","value":"a"},{"type":"list","value":[{"type":"bool","value":false}]},
			{"type":"class","value":{"data":[]}}]}]`
)

func TestPropertiesOfEveryType(t *testing.T) {
	for _, text := range []string{xmlMap(xmlProperties), `{"layers":[],"tilewidth":1,"tileheight":1,"properties":` + jsonProperties + `}`} {
		same(t, load(t, only(text)).Properties, tiled.Properties{
			"Text": "two\nlines & more", "digits": "12", "tint": "#ff102030", "sound": "../a.ogg", "hp": -3.0, "speed": 1.5, "door": 9.0,
			"locked": true, "loot": map[string]any{"gold": 5.0, "none": map[string]any{}},
			"waves": []any{"a", []any{false}, map[string]any{"data": []any{}}},
		})
	}
}

func TestJSONFromBeforeVersion12(t *testing.T) {
	old := only(`{"version":1,"width":1,"height":1,"tilewidth":16,"tileheight":16,"tilesets":[{"firstgid":1,"tilewidth":16,"tileheight":16,
		"image":"a.png","tiles":{"2":{"type":"lava"}},"tileproperties":{"2":{"heat":"7"},"3":{"solid":true}},
		"tilepropertytypes":{"2":{"heat":"int"},"3":{"solid":"bool"}}}],"layers":[{"type":"tilelayer","data":[4]},
		{"type":"objectgroup","objects":[{"gid":3,"properties":{"on":true,"name":"5"},"propertytypes":{"on":"bool","name":"string"}}]}]}`)
	o := objectsOf(t, old, "lava")[0]
	same(t, o.Properties, tiled.Properties{"heat": 7.0, "on": true, "name": "5"})
	same(t, wallsOf(t, old).Contains(v(8, 8)), true)
}

func TestDecodeFillsAStructOrNamesTheProperty(t *testing.T) {
	o := objectsOf(t, only(xmlMap(objectLayer(`<object id="4">`+xmlProperties+`</object>`))))[0]
	type monster struct {
		HP, Armour int32
		Pace       float32 `json:"speed"`
		Loot       struct{ Gold uint8 }
	}
	m := monster{Armour: 2}
	same(t, o.Decode(&m), nil)
	same(t, fmt.Sprint(m), "{-3 2 1.5 {5}}")
	wantError(t, o.Decode(&struct{ HP uint8 }{}), `maps/m: layer "o": object 4: property "HP": its field is of type uint8, which cannot hold this number -3`)
}
