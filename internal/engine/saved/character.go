// Package saved lets a migration read and change a character that is in no world. Package sim is
// its typed face.
package saved

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// Character is a character while a migration runs. Its methods panic when they are misused, which
// fails the migration.
type Character struct {
	game   *rules.Game
	player uint64
	nodes  map[uint64]*node
	nextID uint64
}

// node is one entity. Its Components leave out the built-in Parent.
type node struct {
	tick.Entity
	parent   uint64
	children map[uint64]bool
}

// Migrate runs convert on a character, and changes the character only if convert returns.
func Migrate(game *rules.Game, character *tick.Character, convert func(c *Character, player uint64)) {
	c := &Character{
		game:   game,
		player: character.Entities[0].ID,
		nodes:  map[uint64]*node{},
		nextID: tick.FirstProvisionalID,
	}
	for _, e := range character.Entities {
		c.nodes[e.ID] = &node{Entity: tick.Entity{ID: e.ID, Timers: e.Timers}}
		c.nextID = max(c.nextID, e.ID+1)
	}
	for _, e := range character.Entities {
		n := c.nodes[e.ID]
		for _, component := range e.Components {
			if parent, ok := component.(*world.Parent); ok {
				c.attach(n, uint64(parent.Entity))
			} else {
				n.Components = append(n.Components, component)
			}
		}
	}
	convert(c, c.player)
	character.Entities = c.flatten()
}

// flatten lists the entities as a world saves them.
func (c *Character) flatten() (entities []tick.Entity) {
	for _, id := range c.Entities() {
		n := c.nodes[id]
		if n.parent != 0 {
			n.Components = append(n.Components, &world.Parent{Entity: ecs.ID(n.parent)})
		}
		entities = append(entities, n.Entity)
	}
	return entities
}

// Entities returns the player's entity and everything inside it, breadth first.
func (c *Character) Entities() []uint64 {
	ids := []uint64{c.player}
	for i := 0; i < len(ids); i++ {
		ids = append(ids, c.Children(ids[i])...)
	}
	return ids
}

// Children returns the entities that e holds directly, in order of id.
func (c *Character) Children(e uint64) []uint64 {
	if n := c.nodes[e]; n != nil {
		return slices.Sorted(maps.Keys(n.children))
	}
	return nil
}

// Parent returns the entity that holds e, or 0.
func (c *Character) Parent(e uint64) uint64 {
	if n := c.nodes[e]; n != nil {
		return n.parent
	}
	return 0
}

// Get returns a pointer to a component, or nil if the character has no such entity or component.
func (c *Character) Get(e uint64, goType reflect.Type) any {
	c.game.MustType(rules.Component, goType)
	if n := c.nodes[e]; n != nil {
		if i := n.indexOf(goType); i >= 0 {
			return n.Components[i]
		}
	}
	return nil
}

// Take is Get, but also removes the component.
func (c *Character) Take(e uint64, goType reflect.Type) any {
	pointer := c.Get(e, goType)
	if pointer != nil {
		n := c.nodes[e]
		i := n.indexOf(goType)
		n.Components = slices.Delete(n.Components, i, i+1)
	}
	return pointer
}

func (n *node) indexOf(goType reflect.Type) int {
	return slices.IndexFunc(n.Components, func(pointer any) bool {
		return reflect.TypeOf(pointer).Elem() == goType
	})
}

// Add gives an entity components, in place of any of the same types.
func (c *Character) Add(e uint64, components []any) {
	n := c.find(e)
	for _, component := range components {
		goType := reflect.TypeOf(component)
		if c.game.MustType(rules.Component, goType).Has(rules.Transient) {
			panic(fmt.Sprintf("%v is Transient, so a saved character cannot have it", goType))
		}
		pointer := reflect.New(goType)
		pointer.Elem().Set(reflect.ValueOf(component))
		c.Take(e, goType)
		n.Components = append(n.Components, pointer.Interface())
	}
}

// SpawnIn makes an entity inside another. Its id is provisional.
func (c *Character) SpawnIn(parent uint64, components []any) uint64 {
	id := c.nextID
	c.nextID++
	c.nodes[id] = &node{Entity: tick.Entity{ID: id}}
	c.SetParent(id, parent)
	c.Add(id, components)
	return id
}

// SetParent moves child into parent.
func (c *Character) SetParent(child, parent uint64) {
	n := c.find(child)
	depth := c.height(n)
	for above := c.find(parent); above != nil; above = c.nodes[above.parent] {
		if above == n {
			panic(fmt.Sprintf("entity %d cannot be put inside itself", child))
		}
		depth++
	}
	if depth > world.MaxDepth {
		panic(fmt.Sprintf("entities cannot be nested more than %d deep", world.MaxDepth))
	}
	c.detach(n)
	c.attach(n, parent)
}

// Destroy removes an entity, with its timers and everything inside it. It does nothing if the
// character has no such entity.
func (c *Character) Destroy(e uint64) {
	if e == c.player {
		panic("the player's entity cannot be destroyed")
	}
	n := c.nodes[e]
	if n == nil {
		return
	}
	for _, child := range c.Children(e) {
		c.Destroy(child)
	}
	c.detach(n)
	delete(c.nodes, e)
}

func (c *Character) find(e uint64) *node {
	n := c.nodes[e]
	if n == nil {
		panic(fmt.Sprintf("entity %d is not part of the character", e))
	}
	return n
}

func (c *Character) attach(n *node, parent uint64) {
	holder := c.find(parent)
	if holder.children == nil {
		holder.children = map[uint64]bool{}
	}
	holder.children[n.ID] = true
	n.parent = parent
}

func (c *Character) detach(n *node) {
	if n.parent != 0 {
		delete(c.nodes[n.parent].children, n.ID)
	}
}

// height returns the most entities on a path from n down to a leaf.
func (c *Character) height(n *node) int {
	tallest := 0
	for child := range n.children {
		tallest = max(tallest, c.height(c.nodes[child]))
	}
	return tallest + 1
}
