package codec

import (
	"encoding/binary"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// worldEntity is the entity whose components are the resources.
const worldEntity = 1

// The fewest bytes that each of these takes.
const (
	leastValue  = 2
	leastEntity = 3
	leastTimer  = 3 + leastValue
)

// EncodeEntities writes a row. It is never empty, even for no entities.
func (c *Codec) EncodeEntities(entities []tick.Entity) []byte {
	return seal(c.appendEntities(begin(rowBlob, 1+48*len(entities)), entities))
}

// DecodeEntities is the reverse of EncodeEntities, into today's types.
func (c *Codec) DecodeEntities(data []byte) ([]tick.Entity, error) {
	r := open(data, rowBlob)
	return c.readEntities(&r)
}

// EncodeCharacter writes a player's tree.
func (c *Codec) EncodeCharacter(ch tick.Character) []byte {
	blob := binary.LittleEndian.AppendUint64(begin(characterBlob, 16+48*len(ch.Entities)), ch.Instance)
	return seal(c.appendEntities(binary.AppendVarint(blob, ch.Now), ch.Entities))
}

// DecodeCharacter is the reverse of EncodeCharacter, into today's types.
func (c *Codec) DecodeCharacter(data []byte) (ch tick.Character, err error) {
	r := open(data, characterBlob)
	ch.Instance, ch.Now = r.word(), r.varint()
	ch.Entities, err = c.readEntities(&r)
	if err != nil {
		return tick.Character{}, err
	}
	return ch, nil
}

// appendEntities writes a count, and for each entity:
//
//	id less the one before
//	count, and each component's value
//	count, and each timer's id, dated flag, due time and value
func (c *Codec) appendEntities(dst []byte, entities []tick.Entity) []byte {
	components, events := c.writers[schema.Components], c.writers[schema.Events]
	dst = binary.AppendUvarint(dst, uint64(len(entities)))
	var last uint64
	for _, e := range entities {
		family := components
		if e.ID == worldEntity {
			family = c.writers[schema.Resources]
		}
		dst, last = binary.AppendVarint(dst, int64(e.ID-last)), e.ID
		dst = binary.AppendUvarint(dst, uint64(len(e.Components)))
		for _, component := range e.Components {
			dst = family.append(dst, component)
		}
		dst = binary.AppendUvarint(dst, uint64(len(e.Timers)))
		for _, t := range e.Timers {
			dst = binary.AppendVarint(appendFlag(binary.AppendVarint(dst, t.ID), t.Dated), t.Due)
			dst = events.append(dst, t.Event)
		}
	}
	return dst
}

// readEntities reads to the end of a blob.
func (c *Codec) readEntities(r *reader) ([]tick.Entity, error) {
	count := r.count(leastEntity)
	if count == 0 {
		return nil, r.close()
	}
	entities := make([]tick.Entity, count)
	var id uint64
	for i := range entities {
		id += uint64(r.varint())
		entities[i] = tick.Entity{ID: id, Components: c.readComponents(r, id), Timers: c.readTimers(r)}
		if r.err != nil {
			return nil, fmt.Errorf("entity %d: %w", id, r.err)
		}
	}
	if err := r.close(); err != nil {
		return nil, err
	}
	return entities, nil
}

func (c *Codec) readComponents(r *reader, id uint64) []any {
	family := schema.Components
	if id == worldEntity {
		family = schema.Resources
	}
	count := r.count(leastValue)
	components := make([]any, 0, count)
	for ; count > 0 && r.err == nil; count-- {
		known := len(components)
		components = c.read(r, family, components)
		for i := known; i < len(components); i++ {
			for _, other := range components[:i] {
				if goType := reflect.TypeOf(other); goType == reflect.TypeOf(components[i]) {
					r.fail(fmt.Errorf("it would have the %s %v twice; change the migration or the renaming that gives it the second", family, goType.Elem()))
				}
			}
		}
	}
	if len(components) == 0 {
		return nil
	}
	return components
}

func (c *Codec) readTimers(r *reader) (timers []tick.Timer) {
	for count := r.count(leastTimer); count > 0 && r.err == nil; count-- {
		t := tick.Timer{ID: r.varint(), Dated: r.flag(), Due: r.varint()}
		var one [1]any
		if events := c.read(r, schema.Events, one[:0]); len(events) > 0 {
			t.Event = events[0]
			timers = append(timers, t)
		}
	}
	return timers
}

// ShapesUsed tells use the shape of each value in what EncodeEntities, EncodeCharacter, EncodeValue or EncodePost made.
func ShapesUsed(data []byte, use func(number int64)) error {
	var r reader
	value := func() {
		if number, _ := r.value(); r.err == nil {
			use(number)
		}
	}
	sort := byte(rowBlob)
	if len(data) > 1 {
		sort = data[1]
	}
	switch sort {
	case valueBlob, postBlob:
		r, _ = openPost(data)
		value()
		return r.close()
	case characterBlob:
		r = open(data, characterBlob)
		_, _ = r.word(), r.varint()
	default:
		r = open(data, rowBlob)
	}
	for range r.count(leastEntity) {
		r.varint()
		for range r.count(leastValue) {
			value()
		}
		for range r.count(leastTimer) {
			_, _, _ = r.varint(), r.flag(), r.varint()
			value()
		}
	}
	return r.close()
}
