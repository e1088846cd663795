package export

import (
	"fmt"

	"github.com/orrery/orrery/internal/engine/tick"
)

// migrateCharacter runs the character migrations that the exporting build lacked. A file of version
// 1 lists no migrations, and is from before there were any for characters.
func (im *importer) migrateCharacter(player string, character *tick.Character) error {
	for _, m := range im.Catalogue.CharacterMigrations {
		if im.pending != nil && !im.pending[m.ID()] {
			continue
		}
		if err := m.Apply(character); err != nil {
			return fmt.Errorf("the character of %q: %w", player, err)
		}
	}
	return nil
}

// withRealIDs replaces the provisional ids of the entities that a migration has added. The new ids
// are above those of every world, and an import raises each world's next id above them in turn.
func (x *exporter) withRealIDs(entities []tick.Entity) []tick.Entity {
	for _, e := range entities {
		if e.ID < tick.FirstProvisionalID {
			x.nextID = max(x.nextID, e.ID+1)
		}
	}
	return x.ReplaceProvisionalIDs(entities, func() uint64 {
		x.nextID++
		return x.nextID - 1
	})
}
