package schema

import (
	"fmt"
	"slices"
	"strings"
)

// Same reports whether two layouts differ only in what does not show in their values: the order of
// fields, and int against int64.
func (l *Layout) Same(other *Layout) bool { return l.format(true) == other.format(true) }

// Signature writes a layout as text, as in "{copper int64; silver int64}". It leaves out the names
// in enums, because adding to those does not change the type.
func (l *Layout) Signature() string { return l.format(false) }

func (l *Layout) format(enumNames bool) string {
	switch Kind(l.Kind) {
	case Struct:
		fields := make([]string, len(l.Fields))
		for i, f := range l.Fields {
			fields[i] = f.Name + " " + f.format(enumNames)
		}
		slices.Sort(fields)
		return "{" + strings.Join(fields, "; ") + "}"
	case Optional:
		return "Optional[" + l.Elem.format(enumNames) + "]"
	case List:
		return "List[" + l.Elem.format(enumNames) + "]"
	case Array:
		return fmt.Sprintf("[%d]%s", l.Length, l.Elem.format(enumNames))
	case Enum:
		if enumNames {
			return fmt.Sprintf("enum%q", slices.Sorted(slices.Values(l.Names)))
		}
	}
	if l.Kind == "int" || l.Kind == "uint" {
		return l.Kind + "64"
	}
	return l.Kind
}

// hasSameKeys reports whether a JSON value has a key for each of the type's fields and no other, at
// every depth.
func (t *Type) hasSameKeys(j JSON) bool {
	switch {
	case t.Kind == Struct:
		members, err := j.Members()
		if err != nil || len(members) != len(t.Fields) {
			return false
		}
		return !slices.ContainsFunc(members, func(m Member) bool {
			i := slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == m.Key })
			return i < 0 || !t.Fields[i].Type.hasSameKeys(m.Value)
		})
	case t.Elem == nil, t.Kind == Optional && j[0] == 'n':
		return true
	case t.Kind == Optional && t.Elem.Kind != Optional:
		return t.Elem.hasSameKeys(j)
	}
	items, err := j.Items()
	return err == nil && !slices.ContainsFunc(items, func(item JSON) bool {
		return !t.Elem.hasSameKeys(item)
	})
}
