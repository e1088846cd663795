package codec

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
)

// A build stores what its migrations of values convert among the shapes. That is how an earlier
// build can warn, in a downgrade, that it leaves converted values for them to convert again.

// migrationsFamily is the family of the shapes that describe migrations. Such a shape has the name
// and the layout of the type that the build has in place of the old one. No value has such a shape.
const migrationsFamily schema.Family = "migration"

// migrationSource says which values a migration converts.
type migrationSource struct {
	Family    schema.Family `json:"family"`
	Name      string        `json:"name"`
	Signature string        `json:"signature"`
}

// migrationTexts returns a shape for each migration of a type that the game still has.
func migrationTexts(c *schema.Catalogue) (texts []string) {
	for _, m := range c.Migrations {
		for _, t := range c.Types {
			current := c.Lineage(t.Family, m.Name).Current
			if current == nil || current.Name != t.Name {
				continue
			}
			from := &migrationSource{Family: t.Family, Name: m.Name, Signature: m.Old.Layout().Signature()}
			s := shape{Version: version, Family: migrationsFamily, Name: t.Name, Layout: *t.Type.Layout(), From: from}
			if text := s.text(); !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

// laterMigrationsOf returns the names of the migrations that later builds have run on the values of
// a shape, which is not that of a current type. fits says whether the game can read the shape as it
// is. The store also remembers migrations that the game has long since removed, and those are left out.
func laterMigrationsOf(c *schema.Catalogue, of shape, fits bool, all []shape) (names []string) {
	for _, s := range all {
		if s.From == nil || s.From.Family != of.Family || s.Name != of.Name || s.From.isDeclaredIn(c) {
			continue
		}
		current := c.Lineage(of.Family, s.From.Name).Current
		if current == nil {
			continue
		}
		isResult := of.Layout.Same(&s.Layout)
		takesCurrentType := current.Type.Layout().Signature() == s.From.Signature
		// A shape that does not fit is from a later build. One that fits may be from an earlier
		// build, so it counts only if the migration leads straight from the current type to it.
		isLater := isResult || takesCurrentType
		if fits {
			isLater = isResult && takesCurrentType
		}
		if isLater {
			names = append(names, s.From.Name)
		}
	}
	return names
}

func (from *migrationSource) isDeclaredIn(c *schema.Catalogue) bool {
	return slices.ContainsFunc(c.Migrations, func(m schema.Migration) bool {
		return m.Name == from.Name && m.Old.Layout().Signature() == from.Signature
	})
}
