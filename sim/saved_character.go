package sim

import (
	"reflect"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/saved"
	"github.com/orrery/orrery/internal/engine/tick"
)

// MigrateCharacter declares a change to whole characters, such as merging two components or turning
// a list into entities. convert runs once for each character that was saved by a build without this
// declaration, when the character is next read. It never runs on one that this build has created.
//
// The name is saved with each character, so it must not change. Character migrations run in the
// order declared, after [Renamed], [Retired] and [Migrate] have been applied to each value. So the
// components that convert reads must stay declared.
//
// convert runs outside any world, and must depend only on its arguments. If it panics, the
// character does not load, and stays in the store as it was.
func MigrateCharacter(name string, convert func(c *SavedCharacter, player Entity)) Type {
	if convert == nil {
		return Type(rules.DeclareCharacterMigration(name, nil))
	}
	return Type(rules.DeclareCharacterMigration(name, func(game *rules.Game, character *tick.Character) {
		saved.Migrate(game, character, func(c *saved.Character, player uint64) {
			convert((*SavedCharacter)(c), Entity(player))
		})
	}))
}

// SavedCharacter is a player's entity with everything inside it, as [MigrateCharacter] sees it. Its
// methods are named after those of [World]. They panic, and so fail the migration, if they are asked
// to use an undeclared component or to leave anything outside the player's tree.
type SavedCharacter saved.Character

func (c *SavedCharacter) core() *saved.Character { return (*saved.Character)(c) }

// GetSaved returns a component of one of a character's entities, and whether it has one.
func GetSaved[T any](c *SavedCharacter, e Entity) (component T, ok bool) {
	return pointedTo[T](c.core().Get(uint64(e), reflect.TypeFor[T]()))
}

// TakeSaved is like [GetSaved], but also removes the component.
func TakeSaved[T any](c *SavedCharacter, e Entity) (component T, ok bool) {
	return pointedTo[T](c.core().Take(uint64(e), reflect.TypeFor[T]()))
}

func pointedTo[T any](pointer any) (value T, ok bool) {
	if pointer == nil {
		return value, false
	}
	return *pointer.(*T), true
}

// Entities returns the player's entity and everything inside it. Each comes after its parent.
func (c *SavedCharacter) Entities() []Entity { return savedEntities(c.core().Entities()) }

// Children returns the entities that e holds directly, oldest first.
func (c *SavedCharacter) Children(e Entity) []Entity {
	return savedEntities(c.core().Children(uint64(e)))
}

func savedEntities(ids []uint64) []Entity {
	entities := make([]Entity, len(ids))
	for i, id := range ids {
		entities[i] = Entity(id)
	}
	return entities
}

// Parent returns the entity that holds e, or 0 for the player's entity.
func (c *SavedCharacter) Parent(e Entity) Entity { return Entity(c.core().Parent(uint64(e))) }

// Add gives an entity the given components, replacing any of the same types.
func (c *SavedCharacter) Add(e Entity, components ...any) { c.core().Add(uint64(e), components) }

// SpawnIn makes an entity inside another. The id that it returns may be kept in the character's
// [Entity] fields. The next world that the character enters replaces it there with one of its own.
func (c *SavedCharacter) SpawnIn(parent Entity, components ...any) Entity {
	return Entity(c.core().SpawnIn(uint64(parent), components))
}

// SetParent moves child into another of the character's entities.
func (c *SavedCharacter) SetParent(child, parent Entity) {
	c.core().SetParent(uint64(child), uint64(parent))
}

// Destroy removes an entity and everything that it holds, with their timers.
func (c *SavedCharacter) Destroy(e Entity) { c.core().Destroy(uint64(e)) }
