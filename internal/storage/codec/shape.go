package codec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/engine/schema"
)

// shape is a type as it was when a value was written. The store keeps it as JSON.
type shape struct {
	Version int           `json:"version"`
	Family  schema.Family `json:"family"`
	Name    string        `json:"name"`
	Layout  schema.Layout `json:"layout"`
}

// Shapes returns a JSON text for each type of the catalogue. It has the type's family, name and
// layout, but not its tags. The store gives each text a number.
func Shapes(c *schema.Catalogue) []string {
	texts := make([]string, len(c.Types))
	for i, t := range c.Types {
		// Marshal cannot fail on strings and integers.
		text, _ := json.Marshal(shape{version, t.Family, t.Name, *t.Type.Layout()})
		texts[i] = string(text)
	}
	return texts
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
}

// planFor decides how to read a shape that is not that of a current type. It prefers a migration
// from exactly the saved layout, then the current type, and then any migration that the layout
// fits.
func planFor(c *schema.Catalogue, number int64, text string) *plan {
	s, err := parseShape(text)
	if err != nil {
		return &plan{mismatch: fmt.Errorf("the saved shape %d %w", number, err)}
	}
	lineage := c.Lineage(s.Family, s.Name)
	var problems []error
	var direct, migrated *plan
	if current := lineage.Current; current != nil {
		read, err := lineage.PlanConversion(&s.Layout, current.Type)
		if err == nil {
			direct = &plan{family: s.Family, name: s.Name, into: current.Type.Go, read: read}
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
		p := &plan{family: s.Family, name: s.Name, into: m.Old.Go, read: read}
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
	case lineage.Retired: // The values are dropped.
	case len(problems) == 0:
		unread.mismatch = lineage.Undeclared()
	default:
		unread.mismatch = errors.Join(problems...)
	}
	return unread
}
