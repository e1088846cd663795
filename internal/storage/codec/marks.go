package codec

import (
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// A stored character has a mark for each character migration that it needs no more. A mark is an
// empty value among the components of the player's entity, and its shape names the migration. Marks
// exist only in blobs: a character in memory has had all of this build's migrations. The mark of a
// retired migration is still written, or a build that declares the migration would run it again.

// marksFamily is the family of the shapes of marks.
const marksFamily schema.Family = "characterMigration"

// mark stands for a mark while a character is being read or written. Its value is the migration's name.
type mark string

// markShape is the number of a mark's shape. Encoding one writes the mark.
type markShape int64

// MarkText returns the shape of a character migration's mark.
func MarkText(migration string) string {
	return shape{Version: version, Family: marksFamily, Name: migration, Layout: emptyLayout}.text()
}

// RetiredMarks returns the names of the character migrations that a store knows and this build has
// retired. The shapes are keyed by number.
func RetiredMarks(c *schema.Catalogue, shapes map[int64]string) (names []string) {
	for _, number := range slices.Sorted(maps.Keys(shapes)) {
		s, err := parseShape(shapes[number])
		if err == nil && s.Family == marksFamily && c.RetiresCharacterMigration(s.Name) {
			names = append(names, s.Name)
		}
	}
	return names
}

// withMarks returns a character's entities with the marks of all of this build's migrations, also
// the retired ones.
func (c *Codec) withMarks(entities []tick.Entity) []tick.Entity {
	if len(c.marks) == 0 || len(entities) == 0 {
		return entities
	}
	entities = slices.Clone(entities)
	entities[0].Components = slices.Concat(entities[0].Components, c.marks)
	return entities
}

// migrate takes the marks off a character that has just been read, and runs the migrations whose
// marks it lacked.
func (c *Codec) migrate(character *tick.Character) error {
	if len(c.characterMigrations) == 0 || len(character.Entities) == 0 {
		return nil
	}
	done := map[mark]bool{}
	root := &character.Entities[0]
	root.Components = slices.DeleteFunc(root.Components, func(component any) bool {
		name, isMark := component.(mark)
		if isMark {
			done[name] = true
		}
		return isMark
	})
	for _, m := range c.characterMigrations {
		if done[mark(m.Name)] {
			continue
		}
		if err := m.Apply(character); err != nil {
			return err
		}
	}
	return nil
}

func planForMark(c *schema.Catalogue, name string) *plan {
	p := &plan{family: marksFamily, name: name}
	p.isCurrentMark = c.HasCharacterMigration(name)
	if !p.isCurrentMark && !c.Retired[name] {
		p.mismatch = fmt.Errorf("the game has no character migration %q, which saved characters have had; "+
			"declare it or, if no character needs it any more, add sim.Retired(%[1]q) to Game.Types", name)
	}
	return p
}
