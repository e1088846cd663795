package rules

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/orrery/orrery/examples/delve/paths"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
	"github.com/orrery/orrery/tiled"
)

// Maps holds the levels that were drawn in Tiled.
type Maps struct{ Hub, Dungeon *Level }

// Level is a map, ready for play. It is not state: it never changes, and all worlds of a kind share it.
type Level struct {
	Paths *paths.Table

	walls            *space.Map
	start            space.Vec
	contents, ambush []func(*sim.World) // each spawns one of the map's objects
}

// LoadMaps reads the maps that the page draws too.
func LoadMaps(files fs.FS) (Maps, error) {
	hub, hubErr := loadLevel(files, "web/maps/hub.tmx")
	dungeon, dungeonErr := loadLevel(files, "web/maps/dungeon.tmx")
	return Maps{hub, dungeon}, errors.Join(hubErr, dungeonErr)
}

func loadLevel(files fs.FS, name string) (*Level, error) {
	m, err := tiled.Load(files, name)
	if err != nil {
		return nil, err
	}
	walls, wallsErr := m.Walls()
	objects, objectsErr := m.Objects()
	if err := errors.Join(wallsErr, objectsErr); err != nil {
		return nil, err
	}
	level := &Level{Paths: paths.New(walls, int(m.Max.X/m.Cell.X), int(m.Max.Y/m.Cell.Y), m.Cell.X), walls: walls}
	for _, object := range objects {
		if err := level.add(object); err != nil {
			return nil, fmt.Errorf("%s: object %d: %w", name, object.ID, err)
		}
	}
	return level, nil
}

// add goes by an object's class, which is start, wall, or the name of a monster, a role or a fixture.
func (l *Level) add(o tiled.Object) error {
	var has struct {
		Says  string // a resident's greeting
		Wilds string // the map that a gate leads to
	}
	if err := o.Properties.Decode(&has); err != nil {
		return err
	}
	monster, role, fixture := slices.Index(monsterNames(), o.Class), slices.Index(roleNames, o.Class), slices.Index(fixtureNames, o.Class)
	spawn := func(*sim.World) {}
	switch {
	case o.Class == "start":
		l.start = o.Centre()
	case monster >= 0:
		spawn = func(w *sim.World) { spawnMonster(w, MonsterKind(monster), o.Centre()) }
	case role >= 0:
		spawn = func(w *sim.World) { spawnResident(w, Role(role), o.Name, has.Says, o.Centre()) }
	case fixture == int(Gate):
		to := Destination{World: sim.WorldID{Kind: WildsKind, Key: has.Wilds}}
		spawn = func(w *sim.World) { spawnGate(w, o.Name, o.Centre(), to) }
	case fixture == int(Door), fixture == int(Portcullis):
		body := motion.Box(o.Size().X, o.Size().Y)
		spawn = func(w *sim.World) {
			w.Spawn(Fixture{Kind: FixtureKind(fixture)}, sim.Position(o.Centre()), body, motion.Wall{})
		}
	case fixture >= 0:
		spawn = func(w *sim.World) { w.Spawn(Fixture{Kind: FixtureKind(fixture)}, sim.Position(o.Centre())) }
	case o.Class != "wall":
		return fmt.Errorf("the game has nothing of class %q", o.Class)
	}
	if o.Layer == "ambush" {
		l.ambush = append(l.ambush, spawn)
	} else {
		l.contents = append(l.contents, spawn)
	}
	return nil
}

func (l *Level) furnish(w *sim.World) {
	for _, spawn := range l.contents {
		spawn(w)
	}
}
