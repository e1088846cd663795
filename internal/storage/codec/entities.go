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

// These are the fewest bytes that a value, an entity and a timer can take.
const (
	minValueSize  = 2
	minEntitySize = 3
	minTimerSize  = 3 + minValueSize
)

// EncodeEntities writes a row. It is never empty, even for no entities.
func (c *Codec) EncodeEntities(entities []tick.Entity) []byte {
	return sealBlob(c.appendEntities(beginBlob(rowBlob, 1+48*len(entities)), entities))
}

// DecodeEntities is the reverse of EncodeEntities. It converts values to the current types.
func (c *Codec) DecodeEntities(data []byte) ([]tick.Entity, error) {
	r := openBlob(data, rowBlob)
	return c.readEntities(&r)
}

// EncodeCharacter writes a player's entity and everything inside it.
func (c *Codec) EncodeCharacter(ch tick.Character) []byte {
	return sealBlob(c.appendCharacter(beginBlob(characterBlob, 16+48*len(ch.Entities)), ch))
}

func (c *Codec) appendCharacter(dst []byte, ch tick.Character) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, ch.Instance)
	dst = binary.AppendVarint(dst, ch.Now)
	return c.appendEntities(dst, c.withMarks(ch.Entities))
}

// DecodeCharacter is the reverse of EncodeCharacter, and also reads a head that is followed by its
// pieces. It converts values to the current types, and then runs the character migrations that the
// writer lacked.
func (c *Codec) DecodeCharacter(data []byte) (ch tick.Character, err error) {
	r := openCharacter(data)
	ch.Instance = r.fixed64()
	ch.Now = r.varint()
	r.marksAllowed = true
	ch.Entities, err = c.readEntities(&r)
	if err == nil {
		err = c.migrate(&ch)
	}
	if err != nil {
		return tick.Character{}, err
	}
	return ch, nil
}

// appendEntities writes a count, and for each entity:
//
//	the id, minus that of the previous entity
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
		dst = binary.AppendVarint(dst, int64(e.ID-last))
		last = e.ID
		dst = binary.AppendUvarint(dst, uint64(len(e.Components)))
		for _, component := range e.Components {
			dst = family.append(dst, component)
		}
		dst = binary.AppendUvarint(dst, uint64(len(e.Timers)))
		for _, t := range e.Timers {
			dst = binary.AppendVarint(dst, t.ID)
			dst = appendFlag(dst, t.Dated)
			dst = binary.AppendVarint(dst, t.Due)
			dst = events.append(dst, t.Event)
		}
	}
	return dst
}

// readEntities reads to the end of a blob.
func (c *Codec) readEntities(r *reader) ([]tick.Entity, error) {
	count := r.count(minEntitySize)
	if count == 0 {
		return nil, r.close()
	}
	entities := make([]tick.Entity, count)
	var id uint64
	for i := range entities {
		id += uint64(r.varint())
		components := c.readComponents(r, id)
		r.marksAllowed = false
		entities[i] = tick.Entity{ID: id, Components: components, Timers: c.readTimers(r)}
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
	count := r.count(minValueSize)
	components := make([]any, 0, count)
	for ; count > 0 && r.err == nil; count-- {
		known := len(components)
		components = c.read(r, family, components)
		// A migration or a renaming may have produced a type that the entity already has.
		for i := known; i < len(components); i++ {
			if _, isMark := components[i].(mark); isMark {
				continue
			}
			for _, other := range components[:i] {
				if goType := reflect.TypeOf(other); goType == reflect.TypeOf(components[i]) {
					r.fail(fmt.Errorf("it would have the %s %v twice; "+
						"change the migration or the renaming that gives it the second", family, goType.Elem()))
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
	for count := r.count(minTimerSize); count > 0 && r.err == nil; count-- {
		t := tick.Timer{ID: r.varint(), Dated: r.flag(), Due: r.varint()}
		var buffer [1]any
		events := c.read(r, schema.Events, buffer[:0])
		if len(events) > 0 {
			t.Event = events[0]
			timers = append(timers, t)
		}
	}
	return timers
}

// ShapesUsed calls use with the shape of each value in data, without decoding the values. The data
// may be a row, a character, a value or a post.
func ShapesUsed(data []byte, use func(number int64)) error {
	var r reader
	blobType := byte(rowBlob)
	if len(data) > 1 {
		blobType = data[1]
	}
	switch blobType {
	case valueBlob, postBlob:
		r, _ = openPost(data)
		if number, _ := r.value(); r.err == nil {
			use(number)
		}
		return r.close()
	case characterBlob, headBlob:
		r = openCharacter(data)
		r.fixed64() // Skip Instance.
		r.varint()  // Skip Now.
	default:
		r = openBlob(data, rowBlob)
	}
	r.skimEntities(use, func(rawEntity) {})
	return r.close()
}
