// Package codec turns what a world saves into bytes and back, also when the game's types have changed in between.
// docs/reference/formats.md describes the bytes.
package codec

import (
	"encoding/binary"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
)

// Codec writes today's types and reads any shape that fits them. It is immutable, and safe for many goroutines.
type Codec struct {
	writers map[schema.Family]writers
	plans   map[int64]*plan
	older   bool // some shape is not today's
}

// writers are those of one family, by the type of a pointer to the value.
type writers map[reflect.Type]writer

type writer struct {
	shape  int64
	schema *schema.Type
}

// NewCodec takes the numbered shapes. Those that Shapes returns must be among them for encoding.
func NewCodec(c *schema.Catalogue, shapes map[int64]string) *Codec {
	today := map[string]schema.Named{}
	codec := &Codec{writers: map[schema.Family]writers{}, plans: map[int64]*plan{}}
	for i, text := range Shapes(c) {
		today[text] = c.Types[i]
		codec.writers[c.Types[i].Family] = writers{}
	}
	for _, number := range slices.Sorted(maps.Keys(shapes)) {
		if t, current := today[shapes[number]]; current {
			codec.writers[t.Family][reflect.PointerTo(t.Type.Go)] = writer{number, t.Type}
			codec.plans[number] = &plan{family: t.Family, name: t.Name, into: t.Type.Go, read: t.Type.DecodeExact}
		} else {
			codec.plans[number] = planFor(c, number, shapes[number])
			codec.older = true
		}
	}
	return codec
}

// SchemaMismatches gives, for each shape that cannot be read into today's types, an error that names the type, the field and
// the fix.
func (c *Codec) SchemaMismatches() map[int64]error {
	misfits := map[int64]error{}
	for number, p := range c.plans {
		if p.misfit != nil {
			misfits[number] = p.misfit
		}
	}
	return misfits
}

// Converts reports whether a stored value may be of another type than today's.
func (c *Codec) Converts() bool { return c.older }

// EncodeValue writes one event, command or input.
func (c *Codec) EncodeValue(family schema.Family, pointer any) []byte {
	return seal(c.writers[family].append(begin(valueBlob, 32), pointer))
}

// DecodeValue is the reverse of EncodeValue. It returns nil, nil if the type is retired or migrates to nothing.
func (c *Codec) DecodeValue(data []byte) (pointer any, err error) {
	r := open(data, valueBlob)
	return c.readLast(&r)
}

// readLast reads the one value with which a blob ends.
func (c *Codec) readLast(r *reader) (pointer any, err error) {
	values := c.read(r, "", nil)
	if err := r.close(); err != nil || len(values) == 0 {
		return nil, err
	}
	if len(values) > 1 {
		return nil, fmt.Errorf("a migration returned %d values in place of one input; return one or none", len(values))
	}
	return values[0], nil
}

// append writes a shape's number, a length and the value. It panics on a type that has no shape, which is the
// engine's mistake: nothing undeclared gets into a world.
func (ws writers) append(dst []byte, pointer any) []byte {
	v := reflect.ValueOf(pointer)
	w, known := ws[v.Type()]
	if !known {
		panic(fmt.Sprintf("save: %T has no numbered shape in its family", pointer))
	}
	dst = append(binary.AppendUvarint(dst, uint64(w.shape)), 0)
	start := len(dst)
	dst = w.schema.AppendExact(dst, v.UnsafePointer())
	if size := len(dst) - start; size >= 0x80 {
		return slices.Replace(dst, start-1, start, binary.AppendUvarint(nil, uint64(size))...)
	}
	dst[start-1] = byte(len(dst) - start)
	return dst
}

// read appends what the next value is today: as a rule one pointer, but any number after a retirement or a migration.
// The empty family takes any.
func (c *Codec) read(r *reader, family schema.Family, dst []any) []any {
	number, data := r.value()
	switch p := c.plans[number]; {
	case r.err != nil:
	case p == nil:
		r.damaged(fmt.Sprintf("it uses shape %d, which the store lacks", number))
	case p.misfit != nil:
		r.fail(p.misfit)
	case family != "" && p.family != family:
		r.damaged(fmt.Sprintf("the %s %q is among the %ss", p.family, p.name, family))
	case p.into != nil:
		v := reflect.New(p.into)
		if err := p.read(data, v.UnsafePointer()); err != nil {
			r.fail(fmt.Errorf("the saved %s %q cannot be read: %w", p.family, p.name, err))
			break
		}
		if p.then == nil {
			return append(dst, v.Interface())
		}
		results, err := p.then(v.Interface())
		if err != nil {
			r.fail(err)
		}
		return append(dst, results...)
	}
	return dst
}
