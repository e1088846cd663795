package schema

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"unsafe"
)

// Patch changes those fields of the struct at p that a JSON object names, at any depth, and checks
// each new value against its limits. After an error, some fields may have been changed.
func (t *Type) Patch(text string, p unsafe.Pointer) error {
	j := bytes.TrimSpace([]byte(text))
	if !json.Valid(j) {
		return malformed("is not JSON")
	}
	if err := t.patch(j, p); err != nil {
		return err
	}
	return nil
}

func (t *Type) patch(j JSON, p unsafe.Pointer) *ValueError {
	if t.Kind != Struct {
		return t.overwrite(j, p)
	}
	members, err := j.Members()
	if err != nil {
		return err
	}
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Key
	}
	for i, f := range t.matchFields(names) {
		if f == nil {
			return malformed("is not a field").within(names[i])
		}
		if err := f.Type.patch(members[i].Value, unsafe.Add(p, f.Offset)); err != nil {
			return err.within(names[i])
		}
	}
	return nil
}

// overwrite replaces the value at p. It checks the new value by encoding it, and decoding that as
// if a client had sent it.
func (t *Type) overwrite(j JSON, p unsafe.Pointer) *ValueError {
	reflect.NewAt(t.Go, p).Elem().SetZero()
	if err := t.readJSON(j, p, nil); err != nil {
		return err
	}
	// Encoding would hide this.
	if t.Kind == Fixed && (math.IsNaN(t.Float(p)) || math.IsInf(t.Float(p), 0)) {
		return outOfRange("is not a finite number")
	}
	d := decoder{rest: t.Append(nil, p), strict: true}
	return d.value(t, reflect.New(t.Go).UnsafePointer())
}
