package schema

import "unsafe"

// HoldsList reports whether the type is a list, or has one inside it.
func (t *Type) HoldsList() bool {
	for _, f := range t.Fields {
		if f.Type.HoldsList() {
			return true
		}
	}
	return t.Kind == List || t.Elem != nil && t.Elem.HoldsList()
}

// Bulk estimates how much the value at p has grown beyond its fixed size. It counts one for each item
// of a list and each 8 bytes of a string. It does not look inside a list, so it is quick.
func (t *Type) Bulk(p unsafe.Pointer) (bulk int) {
	switch t.Kind {
	case String:
		return len(*(*string)(p)) / 8
	case List:
		_, bulk = items(p)
	case Optional:
		return t.Elem.Bulk(p)
	case Struct:
		for _, f := range t.Fields {
			bulk += f.Type.Bulk(unsafe.Add(p, f.Offset))
		}
	case Array:
		if t.Elem.Kind != String && t.Elem.Elem == nil && t.Elem.Fields == nil {
			return 0
		}
		for i := range t.Length {
			bulk += t.Elem.Bulk(t.Elem.index(p, i))
		}
	}
	return bulk
}
