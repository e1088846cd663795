package codec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
)

// shape is a type as it was when a value was written. The store keeps it as JSON.
type shape struct {
	Version int           `json:"version"`
	Family  schema.Family `json:"family"`
	Name    string        `json:"name"`
	Layout  schema.Layout `json:"layout"`
	// Former is set only in the family formerNamesFamily.
	Former *formerNames `json:"former,omitempty"`
	// From is set only in the family migrationsFamily.
	From *migrationSource `json:"from,omitempty"`
}

// emptyLayout is the layout of the shapes that describe no type.
var emptyLayout = schema.Layout{Kind: string(schema.Struct)}

func (s shape) text() string {
	text, _ := json.Marshal(s) // Marshal cannot fail on strings and integers.
	return string(text)
}

func typeText(t schema.Named) string {
	return shape{Version: version, Family: t.Family, Name: t.Name, Layout: *t.Type.Layout()}.text()
}

// Shapes returns a JSON text for each type of the catalogue. It has the type's family, name and
// layout, but not its tags. The texts for migrations and for former names follow those.
// The store gives each text a number.
func Shapes(c *schema.Catalogue) (texts []string) {
	for _, t := range c.Types {
		texts = append(texts, typeText(t))
	}
	for _, m := range c.CharacterMigrations {
		texts = append(texts, MarkText(m.Name))
	}
	return slices.Concat(texts, formerNamesTexts(c), migrationTexts(c))
}

func parseShape(text string) (s shape, err error) {
	err = json.Unmarshal([]byte(text), &s)
	switch {
	case s.Version > version:
		return s, fmt.Errorf("is in format %d, and this build reads up to %d; use a newer build",
			s.Version, version)
	case err == nil && (s.Version != version || schema.Kind(s.Layout.Kind) != schema.Struct):
		err = errors.New("it describes no struct")
	case err == nil:
		err = s.Layout.Check()
	}
	if err != nil {
		return s, fmt.Errorf("is damaged: %w", err)
	}
	return s, nil
}

// plan says how the values of one shape are read.
type plan struct {
	family schema.Family
	name   string
	// mismatch is set if the values cannot be read at all.
	mismatch error
	// into is the type that read fills. It is nil if the values are dropped.
	into reflect.Type
	read schema.Converter
	// migrate converts what was read to current types. It is nil if no migration is needed.
	migrate func(old any) ([]any, error)
	// becomes describes what the values are converted to. It is empty if they are not converted.
	becomes string
	// isCurrentMark is set for the mark of a character migration that this build has.
	isCurrentMark bool
	// onRead holds the functions to call for each value that is read. It is set only in a downgrade.
	onRead []func()
}

// planFor decides how to read a shape that is not that of a current type. It prefers a migration
// from exactly the saved layout, then the current type, and then any migration that the layout
// fits.
func planFor(c *schema.Catalogue, number int64, text string) *plan {
	s, err := parseShape(text)
	if err != nil {
		return &plan{mismatch: fmt.Errorf("the saved shape %d %w", number, err)}
	}
	switch s.Family {
	case marksFamily:
		return planForMark(c, s.Name)
	case formerNamesFamily, migrationsFamily:
		return &plan{family: s.Family, name: s.Name} // No value has this shape.
	}
	lineage := c.Lineage(s.Family, s.Name)
	var problems []error
	var direct, migrated *plan
	if current := lineage.Current; current != nil {
		read, err := lineage.PlanConversion(&s.Layout, current.Type)
		if err == nil {
			direct = &plan{family: s.Family, name: s.Name, into: current.Type.Go, read: read}
			direct.becomes = typeText(*current)
		} else {
			problems = append(problems, fmt.Errorf("the saved %s %q does not fit %v: %w",
				s.Family, s.Name, current.Type.Go, err))
		}
	}
	for _, m := range lineage.Migrations {
		read, err := lineage.PlanConversion(&s.Layout, m.Old)
		if err != nil {
			problems = append(problems, fmt.Errorf("the saved %s %q does not fit the migration from %v: %w",
				s.Family, s.Name, m.Old.Go, err))
			continue
		}
		p := &plan{family: s.Family, name: s.Name, into: m.Old.Go, read: read, becomes: m.ID()}
		p.migrate = func(old any) ([]any, error) { return lineage.Migrate(m, old) }
		if s.Layout.Same(m.Old.Layout()) {
			return p
		}
		migrated = cmp.Or(migrated, p)
	}

	unread := &plan{family: s.Family, name: s.Name}
	ambiguous := direct != nil && migrated != nil && !s.Layout.Same(lineage.Current.Type.Layout())
	switch {
	case ambiguous:
		unread.mismatch = fmt.Errorf("the saved %s %q fits both %v and the migration from %v, and is neither, "+
			"so it is unclear whether to convert it; "+
			"give sim.Migrate(%[2]q, ...) a struct that is just as it was saved: %[5]s",
			s.Family, s.Name, direct.into, migrated.into, s.Layout.Signature())
	case direct != nil || migrated != nil:
		return cmp.Or(direct, migrated)
	case lineage.Retired:
		unread.becomes = "nothing"
	case len(problems) == 0:
		unread.mismatch = lineage.Undeclared()
	default:
		unread.mismatch = errors.Join(problems...)
	}
	return unread
}
