package schema

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"unsafe"
)

// Salvage reads values that a later build of the game has saved, and keeps as much of each as an
// earlier type can hold.
type Salvage struct {
	// FormerNames has the names that the later build says a field once had, by the field's path.
	FormerNames map[string][]string
	// Lose is told of each field that is not kept as it is, every time that one is read.
	Lose func(path, how string)
}

// These say what becomes of a field, in words that follow its name.
const (
	lossDropped   = "is dropped"
	lossMissing   = "is no longer saved, and gets its default"
	lossReset     = "has a value that this build cannot hold, and gets its default"
	lossRounded   = "has a number that this build cannot hold, and gets the nearest one"
	lossTruncated = "has more items than this build can hold, and loses the last ones"
)

// PlanSalvage is like PlanConversion, but it gives up what does not fit instead of refusing it.
func (l *Lineage) PlanSalvage(name string, saved *Layout, t *Type, salvage *Salvage) (Converter, error) {
	f := planner{name: name, salvage: salvage}
	return f.converter(saved, t, l.dropped)
}

// matchFields returns, for each saved name, the field of t that takes its value, or nil. It also
// returns the paths of the fields of t that no saved field fills. The save is from a later build, so
// the former names that t declares count only for what is left over.
func (s *Salvage) matchFields(t *Type, path string, saved []string) (targets []*Field, missing []string) {
	targets = make([]*Field, len(saved))
	for i := range t.Fields {
		if at := slices.Index(saved, t.Fields[i].Name); at >= 0 {
			targets[at] = &t.Fields[i]
		}
	}
	s.undoRenamings(t, path, saved, targets)
	for i := range t.Fields {
		field := &t.Fields[i]
		for _, was := range field.Was {
			at := slices.Index(saved, was)
			if at >= 0 && targets[at] == nil && !slices.Contains(targets, field) {
				targets[at] = field
			}
		}
		if !slices.Contains(targets, field) {
			missing = append(missing, path+"."+field.Name)
		}
	}
	return targets, missing
}

// undoRenamings gives each field of t to the saved field that once had its name.
func (s *Salvage) undoRenamings(t *Type, path string, saved []string, targets []*Field) {
	// A saved field that has the same name as its target may be a newer one, which has reused the
	// name. It then gives way, and may have a former name to go back to in turn.
	restored := map[*Field]bool{}
	for changed := true; changed; {
		changed = false
		for at, name := range saved {
			if targets[at] != nil {
				continue
			}
			field := formerField(t, s.FormerNames[path+"."+name], targets, restored)
			if field == nil {
				continue
			}
			if reused := slices.Index(targets, field); reused >= 0 {
				targets[reused] = nil
			}
			targets[at] = field
			restored[field] = true
			changed = true
		}
	}
}

// formerField returns a field of t that has one of the names and is not yet restored, or nil. It
// prefers one that no saved field fills.
func formerField(t *Type, names []string, targets []*Field, restored map[*Field]bool) (found *Field) {
	for i := range t.Fields {
		field := &t.Fields[i]
		if restored[field] || !slices.Contains(names, field.Name) {
			continue
		}
		if !slices.Contains(targets, field) {
			return field
		}
		found = cmp.Or(found, field)
	}
	return found
}

// lossy plans a conversion that may lose something. It returns nil if the ordinary plan will do.
func (f *planner) lossy(saved *Layout, t *Type, path string, dropped retiredFields) readFunc {
	was := Kind(saved.Kind)
	wasSequence := was == List || was == Array
	_, wasNumber := numbers[saved.Kind]
	_, isNumber := numbers[t.layoutKind()]
	switch {
	case was == Struct && t.Kind == Struct, t.Kind == Optional, wasSequence && t.Kind == List:
		return nil // The parts are planned one by one.
	case was == Optional:
		return f.unwrap(saved, t, path, dropped)
	case wasSequence && t.Kind == Array:
		return f.truncate(saved, t, path, dropped)
	case wasNumber && isNumber:
		return f.narrow(saved, t, path)
	case t.Kind == Enum && (was == Enum || was == String):
		return f.byName(saved, t, path)
	case saved.Kind == t.layoutKind(), was == Enum && t.Kind == String:
		return nil
	}
	return func(d *decoder, p unsafe.Pointer) *ValueError {
		f.reset(t, p, path)
		return d.skip(saved)
	}
}

func (f *planner) reset(t *Type, p unsafe.Pointer, path string) {
	f.salvage.Lose(path, lossReset)
	t.Reset(p)
}

// unwrap reads an optional into a type that is not one.
func (f *planner) unwrap(saved *Layout, t *Type, path string, dropped retiredFields) readFunc {
	read := f.value(saved.Elem, t, path, dropped)
	return func(d *decoder, p unsafe.Pointer) *ValueError {
		var present bool
		if err := d.flag(&present); err != nil {
			return err
		}
		if present {
			return read(d, p)
		}
		f.reset(t, p, path)
		return nil
	}
}

// truncate reads a list or an array into an array that may be shorter.
func (f *planner) truncate(saved *Layout, t *Type, path string, dropped retiredFields) readFunc {
	read := f.value(saved.Elem, t.Elem, path, dropped)
	return func(d *decoder, p unsafe.Pointer) (err *ValueError) {
		count := saved.Length
		if Kind(saved.Kind) == List {
			count, err = d.length()
		}
		for i := 0; i < t.Length && err == nil; i++ {
			if i < count {
				err = read(d, t.Elem.index(p, i))
			} else {
				t.Elem.Reset(t.Elem.index(p, i))
			}
		}
		if err != nil || count <= t.Length {
			return err
		}
		f.salvage.Lose(path, lossTruncated)
		return d.skip(&Layout{Kind: string(Array), Elem: saved.Elem, Length: count - t.Length})
	}
}

// byName reads an enum or a string into an enum that may lack its name. A saved enum's value that
// had no name keeps its number, if that fits and has no name now either.
func (f *planner) byName(saved *Layout, t *Type, path string) readFunc {
	return func(d *decoder, p unsafe.Pointer) *ValueError {
		var name string
		if Kind(saved.Kind) == String {
			if err := d.exact(&Type{Kind: String}, unsafe.Pointer(&name)); err != nil {
				return err
			}
		} else {
			n, err := d.integer(false)
			if err != nil {
				return err
			}
			if n < 0 || n >= int64(len(saved.Names)) {
				nowNamed := n >= 0 && n < int64(len(t.Names))
				if nowNamed || t.setIntChecked(p, n) != nil {
					f.reset(t, p, path)
				}
				return nil
			}
			name = saved.Names[n]
		}
		if n := slices.Index(t.Names, name); n >= 0 {
			t.SetInt(p, int64(n))
		} else {
			f.reset(t, p, path)
		}
		return nil
	}
}

// narrow reads a number into a type that may not hold it.
func (f *planner) narrow(saved *Layout, t *Type, path string) readFunc {
	to := numbers[t.layoutKind()]
	if to.holds(numbers[saved.Kind]) {
		return nil
	}
	return func(d *decoder, p unsafe.Pointer) *ValueError {
		x, err := d.anyNumber(saved)
		switch {
		case err != nil:
			return err
		case x == nil && to.float:
			t.SetFloat(p, math.NaN())
		case x == nil:
			f.reset(t, p, path)
		case !t.setNearest(p, x):
			f.salvage.Lose(path, lossRounded)
		}
		return nil
	}
}

// anyNumber reads a number of any kind exactly. It returns nil for NaN.
func (d *decoder) anyNumber(saved *Layout) (*big.Float, *ValueError) {
	kind := numbers[saved.Kind]
	if !kind.float {
		n, err := d.integer(saved.wide())
		if kind.signed {
			return new(big.Float).SetInt64(n), err
		}
		return new(big.Float).SetUint64(uint64(n)), err
	}
	size := 4
	if saved.wide() {
		size = 8
	}
	x, err := d.float(size)
	if math.IsNaN(x) {
		return nil, err
	}
	return big.NewFloat(x), err
}

// setNearest stores the number that is nearest to x, and reports whether that is x itself.
func (t *Type) setNearest(p unsafe.Pointer, x *big.Float) (exact bool) {
	kind := numbers[t.layoutKind()]
	nearest, _ := x.Float64()
	if kind.float {
		if t.size == 4 && !x.IsInf() {
			nearest = min(max(nearest, -math.MaxFloat32), math.MaxFloat32)
		}
		t.SetFloat(p, nearest)
		return big.NewFloat(t.Float(p)).Cmp(x) == 0
	}
	whole := x
	if !x.IsInt() {
		whole = big.NewFloat(math.Round(nearest))
	}
	if kind.signed {
		most := int64(math.MaxInt64) >> (63 - kind.bits)
		n, _ := whole.Int64()
		n = min(max(n, -most-1), most)
		t.SetInt(p, n)
		return new(big.Float).SetInt64(n).Cmp(x) == 0
	}
	n, _ := whole.Uint64()
	n = min(n, uint64(math.MaxUint64)>>(64-kind.bits))
	t.SetInt(p, int64(n))
	return new(big.Float).SetUint64(n).Cmp(x) == 0
}
