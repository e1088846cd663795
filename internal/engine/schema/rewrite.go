package schema

import (
	"reflect"
	"unsafe"
)

// Rewrite passes every entity, time and timer in the value at p through change, but for those that are 0. Lists that
// hold any are copied first, since others may share them.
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

// isLocal reports whether a type holds something that has its meaning in one world only.
func (t *Type) isLocal() bool {
	for _, f := range t.Fields {
		if f.Type.isLocal() {
			return true
		}
	}
	return t.Kind == Entity || t.Kind == Time || t.IsTimer || t.Elem != nil && t.Elem.isLocal()
}
