package schema

import (
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// widen reads a number into a type that holds all its values.
func widen(saved *Layout, t *Type) readFunc {
	if Kind(saved.Kind) == Float32 {
		return func(d *decoder, p unsafe.Pointer) *ValueError {
			x, err := d.float(4)
			t.SetFloat(p, x)
			return err
		}
	}
	wide := saved.wide()
	float := numbers[t.layoutKind()].float
	return func(d *decoder, p unsafe.Pointer) *ValueError {
		n, err := d.integer(wide)
		if err != nil {
			return err
		}
		if float {
			t.SetFloat(p, float64(n))
			return nil
		}
		return t.setIntChecked(p, n)
	}
}

// enum plans the conversion of an enum by its names. A value that had no name keeps its number,
// unless a saved name now has that number.
func (f *planner) enum(saved *Layout, t *Type, path string) readFunc {
	now := make([]int64, len(saved.Names))
	for i, name := range saved.Names {
		now[i] = int64(slices.Index(t.Names, name))
		if now[i] < 0 {
			return f.refuse(path, "may hold %q, which its enum no longer has; "+
				"put the name back, or read the field as a string in sim.Migrate(%q, ...)",
				name, f.name)
		}
	}
	return func(d *decoder, p unsafe.Pointer) *ValueError {
		n, err := d.integer(false)
		switch {
		case err != nil:
			return err
		case n >= 0 && n < int64(len(now)):
			n = now[n]
		case slices.Contains(now, n):
			return outOfRange("is %d, which had no name and would now be %q; add new names at the end",
				n, t.Names[n])
		case n < 0 && saved.unsignedBase() != t.unsigned():
			return outOfRange("is %s, which does not fit %v", saved.digits(n), t.goKind)
		}
		return t.setIntChecked(p, n)
	}
}

// enumToString reads an enum as its name, or as its digits if it has no name.
func enumToString(saved *Layout) readFunc {
	return func(d *decoder, p unsafe.Pointer) *ValueError {
		n, err := d.integer(false)
		if n >= 0 && n < int64(len(saved.Names)) {
			*(*string)(p) = saved.Names[n]
		} else {
			*(*string)(p) = saved.digits(n)
		}
		return err
	}
}

func (l *Layout) unsignedBase() bool { return strings.HasPrefix(l.Base, "u") }

func (l *Layout) digits(n int64) string {
	if l.unsignedBase() {
		return strconv.FormatUint(uint64(n), 10)
	}
	return strconv.FormatInt(n, 10)
}
