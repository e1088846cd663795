package tiled_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/orrery/orrery/space"
	"github.com/orrery/orrery/tiled"
)

// cellarFolder stands in for a game's embedded web folder.
var cellarFolder = fstest.MapFS{"cellar.tmx": {Data: []byte(`
<map orientation="orthogonal" width="8" height="8" tilewidth="16" tileheight="16">
 <objectgroup name="things">
  <object id="1" type="wall" x="0" y="0" width="128" height="16"/>
  <object id="2" type="chest" x="32" y="48" width="16" height="16">
   <properties><property name="gold" type="int" value="12"/></properties>
  </object>
 </objectgroup>
</map>`)}}

func ExampleLoad() {
	m, err := tiled.Load(cellarFolder, "cellar.tmx")
	if err != nil {
		log.Fatal(err)
	}
	walls, err := m.Walls() // for sim.Kind.Map
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(walls.Contains(space.Vec{X: 40, Y: 8}), walls.Contains(space.Vec{X: 40, Y: 56}))
	// Output: true false
}

func ExampleObject_Decode() {
	m, err := tiled.Load(cellarFolder, "cellar.tmx")
	if err != nil {
		log.Fatal(err)
	}
	places, err := m.Objects("chest")
	if err != nil {
		log.Fatal(err)
	}
	for _, place := range places {
		chest := struct{ Gold, Keys int }{Keys: 1} // what the map does not state keeps its value
		if err := place.Decode(&chest); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%+v at %v\n", chest, place.Centre())
	}
	// Output: {Gold:12 Keys:1} at {40 56}
}
