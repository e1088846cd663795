package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Lineage says what has become of a type name under which values were saved: whether it has been
// renamed, migrated or retired.
type Lineage struct {
	Family Family
	Name   string // The name under which the values were saved.
	// The type that it is now, or nil if the family has none of that name or a later one.
	Current    *Named
	Migrations []Migration // The migrations for any of its names, in the order declared.
	// This is never set together with Current, because the declaration may mean another family or a
	// world.
	Retired bool
	// Pending holds the Migrations that the writer of some JSON is known to have lacked. The caller
	// of ReadJSON sets it.
	Pending []Migration

	catalogue *Catalogue
	dropped   retiredFields
}

// Lineage follows a saved name through its renamings, up to the first name that is declared.
func (c *Catalogue) Lineage(family Family, name string) *Lineage {
	l := &Lineage{Family: family, Name: name, catalogue: c}
	var names []string
	for !slices.Contains(names, name) {
		names = append(names, name)
		l.Retired = l.Retired || c.Retired[name]
		i := slices.IndexFunc(c.Types, func(t Named) bool { return t.Family == family && t.Name == name })
		if i >= 0 {
			l.Current = &c.Types[i]
			l.Retired = false
			break
		}
		next, renamed := c.Renamed[name]
		if !renamed {
			break
		}
		name = next
	}
	for _, m := range c.Migrations {
		if slices.Contains(names, m.Name) {
			l.Migrations = append(l.Migrations, m)
		}
	}
	for path, retired := range c.Retired {
		parts := strings.Split(path, ".")
		if retired && len(parts) > 1 && slices.Contains(names, parts[0]) {
			for i := range parts {
				parts[i] = wireName(parts[i])
			}
			l.dropped = append(l.dropped, parts[1:])
		}
	}
	return l
}

// Undeclared returns the error for a saved name that the game says nothing about.
func (l *Lineage) Undeclared() error {
	return fmt.Errorf("the game has no %s %[2]q; declare it, or add sim.Renamed(%[2]q, \"its new name\"), "+
		"sim.Migrate(%[2]q, ...) or, to drop it, sim.Retired(%[2]q) to Game.Types", l.Family, l.Name)
}

// Migrate runs a migration on a pointer to its Old, and returns pointers to declared types of the
// family.
func (l *Lineage) Migrate(m Migration, old any) (pointers []any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			pointers = nil
			err = fmt.Errorf("the migration of %q from %v panicked: %v", m.Name, m.Old.Go, cause)
		}
	}()
	results := m.Apply(old)
	if len(results) > 1 && (l.Family == Events || l.Family == Commands) {
		return nil, fmt.Errorf("the migration of %q from %v returned %d values; "+
			"for one %s, return one or none",
			m.Name, m.Old.Go, len(results), l.Family)
	}
	for _, result := range results {
		goType := reflect.TypeOf(result)
		if !slices.ContainsFunc(l.catalogue.Types, func(t Named) bool {
			return t.Family == l.Family && t.Type.Go == goType
		}) {
			return nil, fmt.Errorf("the migration of %q from %v returned a %v, "+
				"which is not a saved %s; return structs that are declared as such",
				m.Name, m.Old.Go, goType, l.Family)
		}
		pointer := reflect.New(goType)
		pointer.Elem().Set(reflect.ValueOf(result))
		pointers = append(pointers, pointer.Interface())
	}
	return pointers, nil
}

// retiredFields has the paths of the retired fields of a struct, and of the structs inside it.
type retiredFields [][]string

func (ps retiredFields) has(name string) bool {
	return slices.ContainsFunc(ps, func(p []string) bool { return len(p) == 1 && p[0] == name })
}

// under returns the paths inside a field, whether they use its current name or a former one.
func (ps retiredFields) under(f *Field) (inner retiredFields) {
	for _, p := range ps {
		if len(p) > 1 && (p[0] == f.Name || slices.Contains(f.Was, p[0])) {
			inner = append(inner, p[1:])
		}
	}
	return inner
}

// matchFields returns, for each saved name, the field of t that takes its value, or nil. A field
// that was not saved under its own name takes a former name, even if another field has that name
// now, because the save must be from before the name was reused.
func (t *Type) matchFields(saved []string) []*Field {
	targets := make([]*Field, len(saved))
	var waiting []*Field
	for i := range t.Fields {
		if at := slices.Index(saved, t.Fields[i].Name); at >= 0 {
			targets[at] = &t.Fields[i]
		} else if len(t.Fields[i].Was) > 0 {
			waiting = append(waiting, &t.Fields[i])
		}
	}
	for i := 0; i < len(waiting); i++ {
		for _, was := range waiting[i].Was {
			at := slices.Index(saved, was)
			if at < 0 || was == waiting[i].Name || targets[at] != nil && targets[at].Name != was {
				continue
			}
			if targets[at] != nil {
				waiting = append(waiting, targets[at])
			}
			targets[at] = waiting[i]
			break
		}
	}
	return targets
}
