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

// Shapes returns a text (JSON) for each type of the catalogue: its family, name and layout, but no tags. The store
// numbers the texts.
func Shapes(c *schema.Catalogue) []string {
	texts := make([]string, len(c.Types))
	for i, t := range c.Types {
		text, _ := json.Marshal(shape{version, t.Family, t.Name, *t.Type.Layout()}) // strings and ints cannot fail
		texts[i] = string(text)
	}
	return texts
}

func parseShape(text string) (s shape, err error) {
	err = json.Unmarshal([]byte(text), &s)
	switch {
	case s.Version > version:
		return s, fmt.Errorf("is in format %d, and this build reads up to %d; use a newer build", s.Version, version)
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
	misfit error
	into   reflect.Type // nil if the values are dropped
	read   schema.Converter
	then   func(old any) ([]any, error) // the migration, if it takes one
}

// planFor tries a migration from just the saved type, then today's type, then any migration that the saved type fits.
func planFor(c *schema.Catalogue, number int64, text string) *plan {
	s, err := parseShape(text)
	if err != nil {
		return &plan{misfit: fmt.Errorf("the saved shape %d %w", number, err)}
	}
	lineage := c.Lineage(s.Family, s.Name)
	var problems []error
	var direct, migrated *plan
	if today := lineage.Current; today != nil {
		if read, err := lineage.PlanConversion(&s.Layout, today.Type); err == nil {
			direct = &plan{family: s.Family, name: s.Name, into: today.Type.Go, read: read}
		} else {
			problems = append(problems, fmt.Errorf("the saved %s %q does not fit %v: %w", s.Family, s.Name, today.Type.Go, err))
		}
	}
	for _, m := range lineage.Migrations {
		read, err := lineage.PlanConversion(&s.Layout, m.Old)
		if err != nil {
			problems = append(problems, fmt.Errorf("the saved %s %q does not fit the migration from %v: %w", s.Family, s.Name, m.Old.Go, err))
			continue
		}
		p := &plan{family: s.Family, name: s.Name, into: m.Old.Go, read: read}
		p.then = func(old any) ([]any, error) { return lineage.Migrate(m, old) }
		if s.Layout.Same(m.Old.Layout()) {
			return p
		}
		migrated = cmp.Or(migrated, p)
	}

	none := &plan{family: s.Family, name: s.Name}
	switch {
	case direct != nil && migrated != nil && !s.Layout.Same(lineage.Current.Type.Layout()):
		none.misfit = fmt.Errorf("the saved %s %q fits both %v and the migration from %v, and is neither, so it is unclear whether to convert it; "+
			"give sim.Migrate(%[2]q, ...) a struct that is just as it was saved: %[5]s", s.Family, s.Name, direct.into, migrated.into, s.Layout.Signature())
	case direct != nil || migrated != nil:
		return cmp.Or(direct, migrated)
	case lineage.Retired:
	case len(problems) == 0:
		none.misfit = lineage.Undeclared()
	default:
		none.misfit = errors.Join(problems...)
	}
	return none
}
