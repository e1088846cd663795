package tmx

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A mark is a name by which a game can say that something is solid: the name or path of a layer, a
// class, or a property that is true.

// wallLike matches the marks that people tend to give to walls.
var wallLike = regexp.MustCompile(`(?i)colli[sd]|wall|solid|block|obstacle|barrier|impass`)

// marked is a layer, a tile or an object, reduced to what decides whether it is a wall.
type marked struct {
	names      []string
	properties Properties
	shaped     bool // Its class or its collision shapes make it a wall, whatever its marks.
}

func (l *Layer) marked() marked {
	return marked{[]string{l.Path, l.Name, l.Class}, l.Properties, false}
}

func (o *Object) marked() marked {
	return marked{[]string{o.Class}, o.Properties, o.Class == "wall" || o.Tile.info().shapes != nil}
}

func (t *tileInfo) marked() marked {
	return marked{[]string{t.class}, t.properties, t.shapes != nil}
}

func (k marked) has(mark string) bool {
	value := k.properties[mark]
	return slices.Contains(k.names, mark) || value == true || value == "true"
}

// solid reports whether k is a wall. Its own property "solid" counts first, then the game's marks,
// and then what it inherits from its layer or group.
func (k marked) solid(marks []string, inherited bool) (bool, error) {
	return solidity(k.properties, inherited || slices.ContainsFunc(marks, k.has))
}

// allMarked yields the layers that can hold walls, their objects, and the tiles that the tilesets
// describe.
func (m *Map) allMarked() iter.Seq[marked] {
	return func(yield func(marked) bool) {
		for _, l := range m.Layers {
			if l.Kind != ImageLayer && !yield(l.marked()) {
				return
			}
			for _, o := range l.Objects {
				if !yield(o.marked()) {
					return
				}
			}
		}
		for _, set := range m.Tilesets {
			for _, t := range set.tiles {
				if !yield(t.marked()) {
					return
				}
			}
		}
	}
}

// marks returns the marks of everything for which keep is true, sorted.
func (m *Map) marks(keep func(marked) bool) []string {
	found := map[string]bool{}
	for k := range m.allMarked() {
		if !keep(k) {
			continue
		}
		for _, name := range k.names {
			found[name] = true
		}
		for name := range k.properties {
			if k.has(name) {
				found[name] = true
			}
		}
	}
	delete(found, "")
	return slices.Sorted(maps.Keys(found))
}

// checkMarks refuses a mark that nothing has, which would leave the map without the walls that were
// meant.
func (m *Map) checkMarks(marks []string) error {
	if len(marks) == 0 {
		return nil
	}
	known := m.marks(func(marked) bool { return true })
	for _, mark := range marks {
		if !slices.Contains(known, mark) {
			const mostShown = 30
			return fmt.Errorf("%s: no layer, class or true property is named %q; the map has %.60q",
				m.File, mark, known[:min(len(known), mostShown)])
		}
	}
	return nil
}

// SuggestMarks returns the marks that sound like walls, and that would add walls to those which the
// given marks make.
func (m *Map) SuggestMarks(given []string) []string {
	const mostTried = 8 // Each try builds all the walls.
	marks := m.marks(func(k marked) bool { return !k.shaped })
	marks = slices.DeleteFunc(marks, func(mark string) bool {
		// A path is left out, because the layer's own name will do.
		return !wallLike.MatchString(mark) || strings.Contains(mark, "/")
	})
	without, _, err := m.Walls(given...)
	return slices.DeleteFunc(marks[:min(len(marks), mostTried)], func(mark string) bool {
		with, _, failed := m.Walls(append(slices.Clip(given), mark)...)
		return err != nil || failed != nil || with.Hash() == without.Hash()
	})
}
