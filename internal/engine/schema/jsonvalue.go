package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// AppendJSON writes the value at p with nothing lost. docs/reference/formats.md says how each kind
// is written.
func (t *Type) AppendJSON(dst []byte, p unsafe.Pointer) []byte {
	switch t.Kind {
	case Struct:
		dst = append(dst, '{')
		for i, f := range t.Fields {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = f.Type.AppendJSON(append(AppendText(dst, f.Name), ':'), unsafe.Add(p, f.Offset))
		}
		return append(dst, '}')
	case Bool:
		return strconv.AppendBool(dst, *(*bool)(p))
	case Float32, Float64, Fixed:
		return AppendFloat(dst, t.Float(p), 8*int(t.size))
	case String:
		return AppendText(dst, *(*string)(p))
	case Optional:
		switch {
		case !*t.valid(p):
			return append(dst, "null"...)
		case t.Elem.Kind == Optional: // The brackets tell the inner null from the outer.
			return t.Elem.appendJSONSequence(dst, p, 1)
		}
		return t.Elem.AppendJSON(dst, p)
	case List:
		first, count := items(p)
		return t.Elem.appendJSONSequence(dst, first, count)
	case Array:
		return t.Elem.appendJSONSequence(dst, p, t.Length)
	}
	n := t.Int(p)
	if n >= 0 && n < int64(len(t.Names)) {
		return AppendText(dst, t.Names[n])
	}
	return AppendInt(dst, n, t.unsigned())
}

func (t *Type) appendJSONSequence(dst []byte, first unsafe.Pointer, count int) []byte {
	dst = append(dst, '[')
	for i := range count {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = t.AppendJSON(dst, t.index(first, i))
	}
	return append(dst, ']')
}

// ReadJSON reads a value that was exported under the lineage's name, and appends pointers to what
// it becomes in the current game. JSON does not record which version of the type it had, so these
// are tried in turn:
//
//  1. A migration whose Old has exactly the value's keys. It must be pending, unless the
//     current type has other keys.
//  2. The current type.
//  3. Every migration, in the order declared.
func (l *Lineage) ReadJSON(dst []any, value JSON) ([]any, error) {
	var problems []string
	read := func(t *Type) any {
		v := reflect.New(t.Go)
		if err := t.readJSON(value, v.UnsafePointer(), l.dropped); err != nil {
			problems = append(problems, fmt.Sprintf("does not fit %v: %v", t.Go, err.within(l.Name)))
			return nil
		}
		return v.Interface()
	}
	first := l.Pending
	if len(l.Migrations) > 0 && (l.Current == nil || !l.Current.Type.hasSameKeys(value)) {
		first = l.Migrations
	}
	for _, m := range first {
		if !m.Old.hasSameKeys(value) {
			continue
		}
		if old := read(m.Old); old != nil {
			results, err := l.Migrate(m, old)
			return append(dst, results...), err
		}
	}
	problems = nil // The same problems come up again below.
	if l.Current != nil {
		if pointer := read(l.Current.Type); pointer != nil {
			return append(dst, pointer), nil
		}
	}
	for _, m := range l.Migrations {
		if old := read(m.Old); old != nil {
			results, err := l.Migrate(m, old)
			return append(dst, results...), err
		}
	}
	switch {
	case l.Retired:
		return dst, nil
	case len(problems) == 0:
		return dst, l.Undeclared()
	}
	return dst, fmt.Errorf("the %s %q %s", l.Family, l.Name, strings.Join(problems, "; and it "))
}

// readJSON reads into the zero value at p.
func (t *Type) readJSON(j JSON, p unsafe.Pointer, dropped retiredFields) (err *ValueError) {
	switch t.Kind {
	case Struct:
		return t.readJSONFields(j, p, dropped)
	case Bool:
		*(*bool)(p), err = j.Bool()
		return err
	case Float32, Float64, Fixed:
		x, err := j.Float(8 * int(t.size))
		t.SetFloat(p, x)
		return err
	case String:
		*(*string)(p), err = j.Text()
		return err
	case Optional:
		*t.valid(p) = j[0] != 'n'
		if !*t.valid(p) {
			return nil
		}
		if t.Elem.Kind == Optional {
			inner, _ := j.Items()
			if len(inner) != 1 {
				return j.isNot("null or an array of one")
			}
			j = inner[0]
		}
		return t.Elem.readJSON(j, p, dropped)
	case List, Array:
		return t.readJSONSequence(j, p, dropped)
	}
	n, err := j.Int(8*int(t.size), t.unsigned())
	if t.Kind == Enum {
		name, notText := j.Text()
		if i := slices.Index(t.Names, name); notText == nil && i >= 0 {
			n, err = int64(i), nil
		} else if notText == nil && (err != nil || n >= 0 && n <= maxSafe) {
			err = j.isNot("one of " + strings.Join(t.Names, ", "))
		}
	}
	t.SetInt(p, n)
	return err
}

func (t *Type) readJSONSequence(j JSON, p unsafe.Pointer, dropped retiredFields) *ValueError {
	values, err := j.Items()
	switch {
	case err != nil:
		return err
	case t.Kind == List:
		p = t.makeItems(p, len(values))
	case len(values) > t.Length:
		return outOfRange("has %d items, and its array holds %d", len(values), t.Length)
	}
	for i, value := range values {
		if err := t.Elem.readJSON(value, t.Elem.index(p, i), dropped); err != nil {
			return err.within(strconv.Itoa(i))
		}
	}
	for i := len(values); i < t.Length; i++ {
		t.Elem.Reset(t.Elem.index(p, i))
	}
	return nil
}

func (t *Type) readJSONFields(j JSON, p unsafe.Pointer, dropped retiredFields) *ValueError {
	members, err := j.Members()
	if err != nil {
		return err
	}
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Key
	}
	targets := t.matchFields(names)
	for i, f := range targets {
		if f != nil {
			err = f.Type.readJSON(members[i].Value, unsafe.Add(p, f.Offset), dropped.under(f))
		} else if !dropped.has(names[i]) {
			err = t.unknownField()
		}
		if err != nil {
			return err.within(names[i])
		}
	}
	t.resetOthers(p, targets)
	return nil
}

func (t *Type) unknownField() *ValueError {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return malformed(fmt.Sprintf("is not among the fields %q; correct it, "+
		"tag its successor `orrery:\"was=...\"`, or drop it with sim.Retired", names))
}
