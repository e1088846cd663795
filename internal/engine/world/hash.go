package world

import (
	"encoding/binary"
	"reflect"

	"github.com/zeebo/xxh3"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
)

// digest keeps a hash of each column and of the timers. Each is the exclusive or of its values' hashes, so that
// bringing it up to date costs only what has changed.
type digest struct {
	columns []columnDigest
	timers  uint64
	buffer  []byte
}

type columnDigest struct {
	watch  *ecs.Watch
	bySlot []uint64
	sum    uint64
}

// HashNames says what each of the numbers from Hashes is the hash of.
func HashNames(game *rules.Game) []string {
	names := []string{"the random state", "the entities, players and clock", "the timers"}
	for _, d := range game.Columns {
		names = append(names, string(d.Role)+" "+d.Name)
	}
	return names
}

// Hashes sums up each part of the state exactly, between two ticks. The first call reads every entity.
func (w *World) Hashes() []uint64 {
	if w.digest == nil {
		w.startDigest()
	}
	d, h := w.digest, w.Header()
	random := d.hash(nil, h.Random[0], h.Random[1])
	roster := d.buffer[:0]
	for p := range w.roster.all {
		roster = binary.AppendUvarint(append(binary.AppendUvarint(roster, uint64(len(p.id))), p.id...), uint64(p.entity))
	}
	general := d.hash(roster, h.Tick, uint64(w.date), h.NextEntity, uint64(h.LastTimer), h.LastPost, uint64(w.table.Len()))
	hashes := append(make([]uint64, 0, 3+len(d.columns)), random, general, d.timers)
	for i, column := range w.columns {
		c := &d.columns[i]
		for slot := range c.watch.Settle().All() {
			var hash uint64
			if column.Present().Has(slot) {
				hash = d.hash(w.game.Columns[i].Schema.AppendExact(d.buffer[:0], column.At(slot)), uint64(slot), uint64(w.table.ID(slot)))
			}
			c.bySlot = ecs.Grown(c.bySlot, int(slot))
			c.sum, c.bySlot[slot] = c.sum^c.bySlot[slot]^hash, hash
		}
		hashes = append(hashes, c.sum)
	}
	return hashes
}

// Hash is Hashes in one number.
func (w *World) Hash() uint64 {
	hashes := w.Hashes()
	return w.digest.hash(nil, hashes...)
}

func (w *World) startDigest() {
	d := &digest{}
	for _, column := range w.columns {
		d.columns = append(d.columns, columnDigest{watch: ecs.NewLateWatch(column)})
	}
	w.timers.toggled = func(t *timer) {
		value := reflect.ValueOf(t.value)
		event := w.game.MustType(rules.Event, value.Type().Elem())
		bytes := event.Schema.AppendExact(append(d.buffer[:0], event.Name...), value.UnsafePointer())
		if t.dated {
			bytes = append(bytes, 1)
		}
		d.timers ^= d.hash(bytes, uint64(t.id), uint64(t.entity), uint64(t.due))
	}
	for _, t := range w.timers.byID {
		w.timers.toggled(t)
	}
	w.digest = d
}

// hash takes bytes that are nil or in the digest's buffer.
func (d *digest) hash(bytes []byte, numbers ...uint64) uint64 {
	d.buffer = append(d.buffer[:0], bytes...)
	for _, n := range numbers {
		d.buffer = binary.AppendUvarint(d.buffer, n)
	}
	return xxh3.Hash(d.buffer)
}
