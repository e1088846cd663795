// Package codec turns what a world saves into bytes and back, also when the game's types have
// changed in between. docs/reference/formats.md describes the bytes.
package codec

import (
	"encoding/binary"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/engine/schema"
)

// Codec encodes the game's current types, and decodes any stored shape that can be converted to
// them. It is immutable, so many goroutines may use it.
type Codec struct {
	writers map[schema.Family]writers
	plans   map[int64]*plan // The key is the shape's number.
	// conversions has a line for each way in which reading changes what is stored.
	conversions []string

	characterMigrations []schema.CharacterMigration
	marks               []any // These are the markShapes that every character is written with.
}

// writers holds the writers of one family of types. The key is the type of a pointer to the value.
type writers map[reflect.Type]writer

type writer struct {
	shape  int64
	schema *schema.Type
}

// NewCodec makes a codec for the given shapes, keyed by number. To encode, these must include every
// text that Shapes returns.
func NewCodec(c *schema.Catalogue, shapes map[int64]string) *Codec {
	codec := &Codec{
		writers:             map[schema.Family]writers{},
		plans:               map[int64]*plan{},
		characterMigrations: c.CharacterMigrations,
	}
	current := map[string]schema.Named{}
	for _, t := range c.Types {
		current[typeText(t)] = t
		codec.writers[t.Family] = writers{}
	}
	for _, m := range c.CharacterMigrations {
		codec.conversions = append(codec.conversions, m.ID())
	}
	for _, number := range slices.Sorted(maps.Keys(shapes)) {
		text := shapes[number]
		if t, ok := current[text]; ok {
			codec.writers[t.Family][reflect.PointerTo(t.Type.Go)] = writer{number, t.Type}
			codec.plans[number] = &plan{family: t.Family, name: t.Name, into: t.Type.Go, read: t.Type.DecodeExact}
			continue
		}
		p := planFor(c, number, text)
		codec.plans[number] = p
		if p.family == marksFamily && p.mismatch == nil {
			codec.marks = append(codec.marks, markShape(number))
		}
		if p.becomes != "" {
			codec.conversions = append(codec.conversions, text+" becomes "+p.becomes)
		}
	}
	return codec
}

// SchemaMismatches returns an error for each shape that cannot be read into the current types. The
// error names the type, the field and the fix.
func (c *Codec) SchemaMismatches() map[int64]error {
	mismatches := map[int64]error{}
	for number, p := range c.plans {
		if p.mismatch != nil {
			mismatches[number] = p.mismatch
		}
	}
	return mismatches
}

// Conversions describes how reading would change what is stored. It is empty if all values are read
// as they were written, and is the same for two builds that convert the same shapes in the same way.
func (c *Codec) Conversions() string { return strings.Join(c.conversions, "\n") }

// EncodeValue writes one event, command or input.
func (c *Codec) EncodeValue(family schema.Family, pointer any) []byte {
	return sealBlob(c.writers[family].append(beginBlob(valueBlob, 32), pointer))
}

// DecodeValue is the reverse of EncodeValue. It returns nil, nil if the type is retired or migrates
// to nothing.
func (c *Codec) DecodeValue(data []byte) (pointer any, err error) {
	r := openBlob(data, valueBlob)
	return c.readLast(&r)
}

// AppendBareValue is EncodeValue without the head and checksum of a blob. It is for a list of many small
// values that has a checksum of its own.
func (c *Codec) AppendBareValue(dst []byte, family schema.Family, pointer any) []byte {
	return c.writers[family].append(dst, pointer)
}

// ReadBareValue is the reverse of AppendBareValue. It also returns the bytes after the value.
func (c *Codec) ReadBareValue(data []byte) (pointer any, rest []byte, err error) {
	r := reader{rest: data}
	r.value()
	if r.err != nil {
		return nil, nil, r.err
	}
	pointer, err = c.readLast(&reader{rest: data[:len(data)-len(r.rest)]})
	return pointer, r.rest, err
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

// append writes a shape's number, a length and the value. It panics on a type that has no shape.
// That would be a bug in the engine, since no undeclared type can get into a world.
func (ws writers) append(dst []byte, pointer any) []byte {
	v := reflect.ValueOf(pointer)
	w, known := ws[v.Type()]
	if !known {
		if number, isMark := pointer.(markShape); isMark {
			return append(binary.AppendUvarint(dst, uint64(number)), 0)
		}
		panic(fmt.Sprintf("save: %T has no numbered shape in its family", pointer))
	}
	// Leave one byte for the length, which is enough for most values. A longer value is moved up.
	dst = append(binary.AppendUvarint(dst, uint64(w.shape)), 0)
	start := len(dst)
	dst = w.schema.AppendExact(dst, v.UnsafePointer())
	if size := len(dst) - start; size >= 0x80 {
		return slices.Replace(dst, start-1, start, binary.AppendUvarint(nil, uint64(size))...)
	}
	dst[start-1] = byte(len(dst) - start)
	return dst
}

// read decodes the next value and appends it to dst. That is usually one pointer, but it is none
// for a retired type and any number after a migration. If family is empty, any family is accepted.
func (c *Codec) read(r *reader, family schema.Family, dst []any) []any {
	number, data := r.value()
	if r.err != nil {
		return dst
	}
	p := c.plans[number]
	if p != nil {
		for _, call := range p.onRead {
			call()
		}
	}
	switch {
	case p == nil:
		r.damaged(fmt.Sprintf("it uses shape %d, which the store lacks", number))
	case p.mismatch != nil:
		r.fail(p.mismatch)
	case p.family == marksFamily && r.marksAllowed:
		if p.isCurrentMark {
			return append(dst, mark(p.name))
		}
	case family != "" && p.family != family:
		r.damaged(fmt.Sprintf("the %s %q is among the %ss", p.family, p.name, family))
	case p.into != nil:
		v := reflect.New(p.into)
		if err := p.read(data, v.UnsafePointer()); err != nil {
			r.fail(fmt.Errorf("the saved %s %q cannot be read: %w", p.family, p.name, err))
			return dst
		}
		if p.migrate == nil {
			return append(dst, v.Interface())
		}
		results, err := p.migrate(v.Interface())
		if err != nil {
			r.fail(err)
		}
		return append(dst, results...)
	}
	return dst
}
