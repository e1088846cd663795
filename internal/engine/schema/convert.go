package schema

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// Converter reads the whole of src into the zero value at p.
type Converter func(src []byte, p unsafe.Pointer) error

// PlanConversion returns a converter from values saved in one layout to values of t. Its error
// names each field that prevents that, and the fix.
func (l *Lineage) PlanConversion(saved *Layout, t *Type) (Converter, error) {
	f := planner{name: l.Name}
	return f.converter(saved, t, l.dropped)
}

func (f *planner) converter(saved *Layout, t *Type, dropped retiredFields) (Converter, error) {
	read := f.value(saved, t, f.name, dropped)
	if len(f.problems) > 0 {
		return nil, errors.New(strings.Join(f.problems, "; and "))
	}
	return func(src []byte, p unsafe.Pointer) error {
		d := decoder{rest: src}
		return d.finish(read(&d, p))
	}, nil
}

// readFunc reads one saved value into the zero value at p.
type readFunc func(d *decoder, p unsafe.Pointer) *ValueError

// planner builds readFuncs. They are safe to run only if it has found no problem.
type planner struct {
	name     string
	problems []string
	// salvage is set if the planner is to give up data rather than refuse it.
	salvage *Salvage
}

func (f *planner) refuse(path, format string, args ...any) readFunc {
	f.problems = append(f.problems, fmt.Sprintf("field %s %s", path, fmt.Sprintf(format, args...)))
	return nil
}

// value plans the conversion of one value. dropped lists the retired fields inside it.
func (f *planner) value(saved *Layout, t *Type, path string, dropped retiredFields) readFunc {
	if f.salvage != nil {
		if read := f.lossy(saved, t, path, dropped); read != nil {
			return read
		}
	}
	was := Kind(saved.Kind)
	toList := (was == List || was == Array) && t.Kind == List
	toArray := was == Array && t.Kind == Array && saved.Length <= t.Length
	switch {
	case was == Struct && t.Kind == Struct:
		return f.fields(saved, t, path, dropped)
	case t.Kind == Optional:
		return f.optional(saved, t, path, dropped)
	case toList, toArray:
		return f.sequence(saved, t, path, dropped)
	case was == Enum && t.Kind == Enum:
		return f.enum(saved, t, path)
	case was == Enum && t.Kind == String:
		return enumToString(saved)
	case saved.Kind == t.layoutKind() && was != Array:
		return func(d *decoder, p unsafe.Pointer) *ValueError { return d.exact(t, p) }
	}
	from, wasNumber := numbers[saved.Kind]
	if to, isNumber := numbers[t.layoutKind()]; wasNumber && isNumber && to.holds(from) {
		return widen(saved, t)
	}
	return f.refuse(path,
		"was saved as %v, which %v cannot hold; change it back, or convert it with sim.Migrate(%q, ...)",
		saved, t.Layout(), f.name)
}

func (f *planner) fields(saved *Layout, t *Type, path string, dropped retiredFields) readFunc {
	names := make([]string, len(saved.Fields))
	for i := range names {
		names[i] = saved.Fields[i].Name
	}
	var targets []*Field
	var missing []string
	if f.salvage == nil {
		targets = t.matchFields(names)
	} else {
		targets, missing = f.salvage.matchFields(t, path, names)
	}
	steps := make([]readFunc, len(names))
	offsets := make([]uintptr, len(names))
	for i, target := range targets {
		layout := &saved.Fields[i].Layout
		path := path + "." + names[i]
		switch {
		case target != nil:
			steps[i] = f.value(layout, target.Type, path, dropped.under(target))
			offsets[i] = target.Offset
		case dropped.has(names[i]):
			steps[i] = func(d *decoder, _ unsafe.Pointer) *ValueError { return d.skip(layout) }
		case f.salvage != nil:
			steps[i] = func(d *decoder, _ unsafe.Pointer) *ValueError {
				f.salvage.Lose(path, lossDropped)
				return d.skip(layout)
			}
		default:
			f.refuse(path, "is gone; %s", goneFix(path, names[i]))
		}
	}
	return func(d *decoder, p unsafe.Pointer) *ValueError {
		for i, read := range steps {
			if err := read(d, unsafe.Add(p, offsets[i])); err != nil {
				return err.within(names[i])
			}
		}
		t.resetOthers(p, targets)
		for _, path := range missing {
			f.salvage.Lose(path, lossMissing)
		}
		return nil
	}
}

func goneFix(path, name string) string {
	return fmt.Sprintf("tag the field that took its place `orrery:\"was=%s\"`, "+
		"or drop it with sim.Retired(%q)", name, path)
}

// resetOthers gives defaults to the fields of a struct that are not among those given.
func (t *Type) resetOthers(p unsafe.Pointer, given []*Field) {
	for i := range t.Fields {
		if f := &t.Fields[i]; !slices.Contains(given, f) {
			f.Type.Reset(unsafe.Add(p, f.Offset))
		}
	}
}

func (f *planner) optional(saved *Layout, t *Type, path string, dropped retiredFields) readFunc {
	flagged := Kind(saved.Kind) == Optional
	if flagged {
		saved = saved.Elem
	}
	read := f.value(saved, t.Elem, path, dropped)
	return func(d *decoder, p unsafe.Pointer) *ValueError {
		if !flagged {
			*t.valid(p) = true
		} else if err := d.flag(t.valid(p)); err != nil || !*t.valid(p) {
			return err
		}
		return read(d, p)
	}
}

// sequence plans the conversion of an array or a list into either.
func (f *planner) sequence(saved *Layout, t *Type, path string, dropped retiredFields) readFunc {
	read := f.value(saved.Elem, t.Elem, path, dropped)
	empty := saved.Elem.empty()
	if empty && saved.Length > maxLeaves {
		return f.refuse(path, "was saved as %v, which no type can be", saved)
	}
	return func(d *decoder, p unsafe.Pointer) (err *ValueError) {
		count := saved.Length
		if Kind(saved.Kind) == List {
			count, err = d.length()
		} else if !empty && count > len(d.rest) {
			err = malformed("is cut short")
		}
		if err != nil {
			return err
		}
		if t.Kind == List {
			p = t.makeItems(p, count)
		}
		for i := range count {
			if err := read(d, t.Elem.index(p, i)); err != nil {
				return err.within(strconv.Itoa(i))
			}
		}
		for i := count; i < t.Length; i++ {
			t.Elem.Reset(t.Elem.index(p, i))
		}
		return nil
	}
}
