package world

import (
	"encoding/binary"
	"reflect"

	"github.com/zeebo/xxh3"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/schema"
)

// digest keeps a hash of each column, and one of the timers. Each is the exclusive or of the hashes
// of its values, so that bringing it up to date costs only as much as has changed.
type digest struct {
	columns []columnDigest
	timers  uint64
	buffer  []byte // buffer is reused for the bytes that are hashed.
}

type columnDigest struct {
	watch  *ecs.Watch
	bySlot []uint64
	sum    uint64
}

// HashNames says what each of the numbers from Hashes is the hash of.
func HashNames(game *rules.Game) []string {
	names := []string{"the random state", "the entities, players and clock", "the timers"}
	for _, t := range game.Columns {
		names = append(names, string(t.Role)+" "+t.Name)
	}
	return names
}

// Hashes returns a hash of the exact bits of each part of the state. Call it between two ticks. The
// first call reads every entity, and later calls only what has changed.
func (w *World) Hashes() []uint64 {
	if w.digest == nil {
		w.digest = newDigest(w)
	}
	d := w.digest
	h := w.Header()
	random := d.hash(nil, h.Random[0], h.Random[1])
	players := d.buffer[:0]
	for p := range w.roster.all {
		players = binary.AppendUvarint(players, uint64(len(p.id)))
		players = append(players, p.id...)
		players = binary.AppendUvarint(players, uint64(p.entity))
	}
	general := d.hash(players,
		h.Tick, uint64(w.date), h.NextEntity, uint64(h.LastTimer), h.LastPost, uint64(w.table.Len()))

	hashes := make([]uint64, 0, 3+len(w.columns))
	hashes = append(hashes, random, general, d.timers)
	for i, column := range w.columns {
		hashes = append(hashes, d.hashColumn(&d.columns[i], column, w.game.Columns[i].Schema))
	}
	return hashes
}

// Hash combines Hashes into one number.
func (w *World) Hash() uint64 {
	hashes := w.Hashes()
	return w.digest.hash(nil, hashes...)
}

// HashWithPending is Hash, with what the next tick has yet to act on or hand out. It tells a test whether
// anything has been done to an idle world.
func (w *World) HashWithPending() uint64 {
	pending := len(w.events) + len(w.roster.departures) + len(w.out.Failures) +
		len(w.out.ReliableMessages) + len(w.out.Travels) + len(w.out.Requests) + len(w.out.Posts)
	var flags uint64
	if w.paused {
		flags |= 1
	}
	if w.closing.leave != nil {
		flags |= 2
	}
	state := w.Hash()
	return w.digest.hash(nil, state, uint64(pending), flags)
}

func newDigest(w *World) *digest {
	d := &digest{}
	for _, column := range w.columns {
		d.columns = append(d.columns, columnDigest{watch: ecs.NewLateWatch(column)})
	}
	w.timers.onChange = func(t *timer) { d.toggleTimer(t, w.game.TypeOf(rules.Event, t.value)) }
	for _, t := range w.timers.byID {
		w.timers.onChange(t)
	}
	return d
}

// hashColumn brings a column's hash up to date, and returns it.
func (d *digest) hashColumn(c *columnDigest, column *ecs.Column, of *schema.Type) uint64 {
	for slot := range c.watch.Settle().All() {
		var hash uint64
		if column.Present().Has(slot) {
			value := of.AppendExact(d.buffer[:0], column.At(slot))
			hash = d.hash(value, uint64(slot), uint64(column.Table().ID(slot)))
		}
		c.bySlot = ecs.Grown(c.bySlot, int(slot))
		c.sum ^= c.bySlot[slot] ^ hash
		c.bySlot[slot] = hash
	}
	return c.sum
}

// toggleTimer adds a timer to the hash of the timers, or takes it out if it is in.
func (d *digest) toggleTimer(t *timer, event *rules.Type) {
	bytes := append(d.buffer[:0], event.Name...)
	bytes = event.Schema.AppendExact(bytes, reflect.ValueOf(t.value).UnsafePointer())
	if t.dated {
		bytes = append(bytes, 1)
	}
	d.timers ^= d.hash(bytes, uint64(t.id), uint64(t.entity), uint64(t.due))
}

// hash hashes bytes followed by numbers. The bytes may be at the start of d.buffer.
func (d *digest) hash(bytes []byte, numbers ...uint64) uint64 {
	d.buffer = append(d.buffer[:0], bytes...)
	for _, n := range numbers {
		d.buffer = binary.AppendUvarint(d.buffer, n)
	}
	return xxh3.Hash(d.buffer)
}
