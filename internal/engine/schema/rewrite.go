package schema

import (
	"reflect"
	"unsafe"
)

// Rewrite replaces every entity, time and timer in the value at p by what change returns for it.
// Those that are 0 stay. A list that holds any is copied first, because it may be shared.
func (t *Type) Rewrite(p unsafe.Pointer, change func(of *Type, n int64) int64) {
	switch {
	case !t.isLocal():
	case t.Kind == Struct:
		for _, f := range t.Fields {
			f.Type.Rewrite(unsafe.Add(p, f.Offset), change)
		}
	case t.Kind == Optional:
		t.Elem.Rewrite(p, change)
	case t.Kind == Array:
		for i := range t.Length {
			t.Elem.Rewrite(t.Elem.index(p, i), change)
		}
	case t.Kind == List:
		shared, count := items(p)
		own := t.makeItems(p, count)
		for i := range count {
			item := t.Elem.index(own, i)
			reflect.NewAt(t.Elem.Go, item).Elem().Set(reflect.NewAt(t.Elem.Go, t.Elem.index(shared, i)).Elem())
			t.Elem.Rewrite(item, change)
		}
	case t.Int(p) != 0:
		t.SetInt(p, change(t, t.Int(p)))
	}
}

// isLocal reports whether a type holds something that only has a meaning in one world.
func (t *Type) isLocal() bool {
	for _, f := range t.Fields {
		if f.Type.isLocal() {
			return true
		}
	}
	return t.Kind == Entity || t.Kind == Time || t.IsTimer || t.Elem != nil && t.Elem.isLocal()
}
