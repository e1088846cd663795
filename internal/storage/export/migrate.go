package export

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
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

// retiredMigrations returns the names of the character migrations that a store knows and the game
// has retired.
func retiredMigrations(ctx context.Context, compiled *rules.Game, from store.Store) ([]string, error) {
	shapes, err := from.Shapes(ctx)
	texts := map[int64]string{}
	for _, shape := range shapes {
		texts[shape.Number] = shape.Text
	}
	return codec.RetiredMarks(&compiled.Catalogue, texts), err
}

// rememberIfRetired takes the ID of a migration that the file lists. If that is a character
// migration which the game has retired, the imported characters get its mark.
func (im *importer) rememberIfRetired(id string) {
	name, isForCharacters := strings.CutPrefix(id, schema.CharacterMigrationPrefix)
	if !isForCharacters || !im.Catalogue.RetiresCharacterMigration(name) {
		return
	}
	if text := codec.MarkText(name); !slices.Contains(im.shapes, text) {
		im.setShapes(append(im.shapes, text))
	}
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
