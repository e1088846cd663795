package world

import (
	"encoding/binary"
	"maps"
	"reflect"
	"slices"

	"github.com/zeebo/xxh3"
)

// Hash sums up the whole state between two ticks, exactly. It reads every entity, so it is for tests and tools.
func (w *World) Hash() uint64 {
	hash := xxh3.New()
	var buffer []byte
	write := func(numbers ...uint64) {
		for _, n := range numbers {
			buffer = binary.AppendUvarint(buffer, n)
		}
		_, _ = hash.Write(buffer)
		buffer = buffer[:0]
	}

	buffer, _ = w.random.AppendBinary(buffer)
	write(w.tick, uint64(w.date), uint64(w.table.NextID()), uint64(w.timers.lastID), uint64(len(w.roster.all)))
	for _, id := range w.table.IDs() {
		write(uint64(id))
	}
	for _, p := range w.roster.all {
		buffer = append(buffer, p.id...)
		write(uint64(len(p.id)), uint64(p.entity))
	}
	for i, column := range w.columns {
		write(uint64(column.Len()))
		for slot := range column.Present().All() {
			buffer = w.rules.columns[i].schema.AppendExact(buffer, column.At(slot))
			write(uint64(slot))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(w.timers.byID)) {
		t := w.timers.byID[id]
		value := reflect.ValueOf(t.value)
		d := w.rules.must(Event, value.Type().Elem())
		buffer = d.schema.AppendExact(append(buffer, d.name...), value.UnsafePointer())
		if t.dated {
			buffer = append(buffer, 1)
		}
		write(uint64(t.id), uint64(t.entity), uint64(t.due))
	}
	return hash.Sum64()
}
