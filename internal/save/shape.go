package save

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/schema"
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

// planFor tries today's type, then the migrations in order.
func planFor(c *schema.Catalogue, number int64, text string) *plan {
	s, err := parseShape(text)
	if err != nil {
		return &plan{misfit: fmt.Errorf("the saved shape %d %w", number, err)}
	}
	p, lineage := &plan{family: s.Family, name: s.Name}, c.Lineage(s.Family, s.Name)
	var problems []error
	if lineage.Today != nil {
		if p.read, err = lineage.Fit(&s.Layout, lineage.Today.Type); err == nil {
			p.into = lineage.Today.Type.Go
			return p
		}
		problems = append(problems, fmt.Errorf("the saved %s %q does not fit %v: %w", s.Family, s.Name, lineage.Today.Type.Go, err))
	}
	for _, m := range lineage.Migrations {
		if p.read, err = lineage.Fit(&s.Layout, m.Old); err == nil {
			p.into, p.then = m.Old.Go, func(old any) ([]any, error) { return lineage.Migrate(m, old) }
			return p
		}
		problems = append(problems, fmt.Errorf("the saved %s %q does not fit the migration from %v: %w", s.Family, s.Name, m.Old.Go, err))
	}
	switch {
	case lineage.Retired:
	case len(problems) == 0:
		p.misfit = lineage.Undeclared()
	default:
		p.misfit = errors.Join(problems...)
	}
	return p
}
