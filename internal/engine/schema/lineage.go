package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Lineage is what has become of a name under which values were saved.
type Lineage struct {
	Family     Family
	Name       string      // as saved
	Current    *Named      // nil if the family has no type of that name or a later one
	Migrations []Migration // in the order declared
	Retired    bool        // never together with Today, since the declaration may mean another family or a world
	// Pending holds those of Migrations that the writer of some JSON is known to have lacked. ReadJSON's caller sets it.
	Pending []Migration

	catalogue *Catalogue
	dropped   paths
}

// Lineage follows a saved name through its renamings, as far as the first that is declared.
func (c *Catalogue) Lineage(family Family, name string) *Lineage {
	l := &Lineage{Family: family, Name: name, catalogue: c}
	var names []string
	for more := true; more && l.Current == nil && !slices.Contains(names, name); name, more = c.next(name) {
		names = append(names, name)
		l.Retired = l.Retired || c.Retired[name]
		if i := slices.IndexFunc(c.Types, func(t Named) bool { return t.Family == family && t.Name == name }); i >= 0 {
			l.Current, l.Retired = &c.Types[i], false
		}
	}
	for _, m := range c.Migrations {
		if slices.Contains(names, m.Name) {
			l.Migrations = append(l.Migrations, m)
		}
	}
	for path, retired := range c.Retired {
		if parts := strings.Split(path, "."); retired && len(parts) > 1 && slices.Contains(names, parts[0]) {
			for i := range parts {
				parts[i] = wireName(parts[i])
			}
			l.dropped = append(l.dropped, parts[1:])
		}
	}
	return l
}

func (c *Catalogue) next(name string) (string, bool) {
	next, ok := c.Renamed[name]
	return next, ok
}

// Undeclared is the error for a name that leads nowhere.
func (l *Lineage) Undeclared() error {
	return fmt.Errorf("the game has no %s %[2]q; declare it, or add sim.Renamed(%[2]q, \"its new name\"), "+
		"sim.Migrate(%[2]q, ...) or, to drop it, sim.Retired(%[2]q) to Game.Types", l.Family, l.Name)
}

// Migrate runs a migration on a pointer to its Old, and returns pointers to declared types of the family.
func (l *Lineage) Migrate(m Migration, old any) (pointers []any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			pointers, err = nil, fmt.Errorf("the migration of %q from %v panicked: %v", m.Name, m.Old.Go, cause)
		}
	}()
	results := m.Apply(old)
	if len(results) > 1 && (l.Family == Events || l.Family == Commands) {
		return nil, fmt.Errorf("the migration of %q from %v returned %d values; for one %s, return one or none",
			m.Name, m.Old.Go, len(results), l.Family)
	}
	for _, result := range results {
		goType := reflect.TypeOf(result)
		if !slices.ContainsFunc(l.catalogue.Types, func(t Named) bool { return t.Family == l.Family && t.Type.Go == goType }) {
			return nil, fmt.Errorf("the migration of %q from %v returned a %v, which is not a saved %s; return structs that are declared as such",
				m.Name, m.Old.Go, goType, l.Family)
		}
		pointer := reflect.New(goType)
		pointer.Elem().Set(reflect.ValueOf(result))
		pointers = append(pointers, pointer.Interface())
	}
	return pointers, nil
}

// paths are the retired fields of a struct and of those inside it.
type paths [][]string

func (ps paths) has(name string) bool {
	return slices.ContainsFunc(ps, func(p []string) bool { return len(p) == 1 && p[0] == name })
}

// under gives the paths inside a field, by its present name or a former one.
func (ps paths) under(f *Field) (inner paths) {
	for _, p := range ps {
		if len(p) > 1 && (p[0] == f.Name || slices.Contains(f.Was, p[0])) {
			inner = append(inner, p[1:])
		}
	}
	return inner
}

// match gives, for each saved name, the field of t that takes its value, or nil. A field that was not saved under
// its own name takes a former one even from a field that has it now: the save is from before that name was reused.
func (t *Type) match(saved []string) []*Field {
	takers := make([]*Field, len(saved))
	var waiting []*Field
	for i := range t.Fields {
		if at := slices.Index(saved, t.Fields[i].Name); at >= 0 {
			takers[at] = &t.Fields[i]
		} else if len(t.Fields[i].Was) > 0 {
			waiting = append(waiting, &t.Fields[i])
		}
	}
	for i := 0; i < len(waiting); i++ {
		for _, was := range waiting[i].Was {
			at := slices.Index(saved, was)
			if at < 0 || was == waiting[i].Name || takers[at] != nil && takers[at].Name != was {
				continue
			}
			if takers[at] != nil {
				waiting = append(waiting, takers[at])
			}
			takers[at] = waiting[i]
			break
		}
	}
	return takers
}
