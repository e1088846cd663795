// Package frame works out how what players see has changed in a tick. Its cost depends on what was
// written or is moving, and never on how many entities there are.
package frame

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// maxReused is the most changes in a frame whose memory is kept.
const maxReused = 1 << 14

// Source is a column that clients see.
type Source struct {
	Column    *ecs.Column
	Leaves    []schema.Leaf
	OwnerOnly bool
	// Unsendable is told of each value that has a number which the wire cannot carry. It may be
	// nil.
	Unsendable func(ecs.Slot)
}

// Exposure says who sees an entity.
type Exposure struct {
	tick.Place
	Groups []string  // The groups that see the entity from near Place, sorted. "" is everyone.
	Owner  tick.Seat // The seat that sees all of the entity from anywhere, or 0.
	Away   bool      // The owner may be looking elsewhere, and so cannot rely on the cell at Place.
}

// Everyone is the Groups of an entity that is not hidden.
var Everyone = []string{""}

// Builder builds the frames of one table. It remembers what it has published, so that a frame has
// only the changes.
type Builder struct {
	table     *ecs.Table
	watches   []columnWatch // One for each visible column, in the manifest's order.
	shadows   []shadow      // One for each visible column, in the manifest's order.
	published []publication // Where each slot was last published.
	frame     *tick.Frame   // The frame that is being filled, or will be filled next.
	past      past
	restored  bool // No frame has been built since Restore.

	// Stale holds the slots whose exposure may have changed. The caller adds to it before Build.
	Stale ecs.Bitset
}

// columnWatch says whether a column needs a scan. It is kept apart from the column's larger shadow,
// because most columns of most worlds do not change in a tick.
type columnWatch struct {
	watch  *ecs.Watch
	moving bool // The shadow has a track that is not at rest.
	used   bool // The shadow has held a slot at some time.
}

// publication says where a slot's records were published.
type publication struct {
	period
	id     ecs.ID
	origin tick.Sector
}

// NewBuilder makes a builder for a table's visible columns, given in the manifest's order. It
// remembers who was shown what for depth ticks before the latest.
func NewBuilder(table *ecs.Table, sources []Source, depth uint64) *Builder {
	b := &Builder{
		table:   table,
		watches: make([]columnWatch, len(sources)),
		shadows: make([]shadow, len(sources)),
	}
	b.past.depth = depth
	for i, source := range sources {
		b.watches[i].watch = ecs.NewLateWatch(source.Column)
		b.shadows[i] = shadow{Source: source}
	}
	return b
}

// Reuse takes back a frame that nobody reads any more, unless it is so large that keeping it would
// be a waste.
func (b *Builder) Reuse(f *tick.Frame) {
	if cap(f.Changes) <= maxReused && cap(f.Buffer) <= 128*maxReused {
		*f = tick.Frame{Changes: f.Changes[:0], Buffer: f.Buffer[:0]}
		b.frame = f
	}
}

// Build returns the changes since the last call. It is called once a tick, after the table is
// swept.
func (b *Builder) Build(now uint64, exposureOf func(ecs.Slot) Exposure) *tick.Frame {
	if b.frame == nil {
		b.frame = &tick.Frame{}
	}
	for i := range b.watches {
		l, s := &b.watches[i], &b.shadows[i]
		if l.moving || !l.watch.Unchanged() {
			l.moving = s.scan(now, l.watch.Settle(), &b.Stale)
			l.used = l.used || !s.held.Empty()
		}
	}
	if !b.Stale.Empty() {
		b.published = ecs.Grown(b.published, len(b.table.IDs())-1)
		b.prefetchStale()
	}
	for slot := range b.Stale.All() {
		next := publication{id: b.table.ID(slot)}
		if next.id != 0 {
			next.Exposure = exposureOf(slot)
		}
		b.publish(slot, next, now)
	}
	b.past.forget(now)
	b.Stale.Clear()
	built := b.frame
	b.frame = nil
	if b.restored {
		b.restored = false
		dropWithdrawals(built)
	}
	return built
}

// Written reports whether a slot of a visible column has been written since the last Build.
func (b *Builder) Written(column *ecs.Column, slot ecs.Slot) bool {
	for i := range b.shadows {
		if b.shadows[i].Column == column {
			return b.watches[i].watch.Marked(column, slot)
		}
	}
	return false
}

// prefetchStale prefetches what publish will read and the scan has not already read.
func (b *Builder) prefetchStale() {
	for slot := range b.Stale.All() {
		prefetch.Fetch(&b.published[slot])
	}
	for i, l := range b.watches {
		if s := &b.shadows[i]; l.used && !l.moving {
			for slot := range b.Stale.Common(&s.held) {
				prefetch.FetchSlice(s.states.of(slot, len(s.Leaves)))
			}
		}
	}
}

// publish puts a slot's shared record in the cell of each of its groups, and the rest in its
// owner's cell. It withdraws the entity from the cells where it no longer belongs.
func (b *Builder) publish(slot ecs.Slot, next publication, now uint64) {
	last := b.published[slot]
	next.origin = last.originFor(next)

	var shared, own tick.PartsBuffer
	if len(next.Groups) > 0 {
		shared = b.pack(slot, true, false)
	}
	if next.Owner != 0 {
		own = b.pack(slot, next.Away || !slices.Equal(next.Groups, Everyone), true)
	}
	if shared == nil {
		next.Groups = nil
	}
	if own == nil {
		next.Owner = 0
	}

	for _, group := range last.Groups {
		if last.id != next.id || last.Place != next.Place || !slices.Contains(next.Groups, group) {
			b.put(tick.Cell{Place: last.Place, Group: group}, last.id, nil, tick.Sector{})
		}
	}
	if last.Owner != 0 && (last.id != next.id || last.Owner != next.Owner) {
		b.put(tick.Cell{Owner: last.Owner}, last.id, nil, tick.Sector{})
	}
	for _, group := range next.Groups {
		b.put(tick.Cell{Place: next.Place, Group: group}, next.id, shared, next.origin)
	}
	if own != nil {
		b.put(tick.Cell{Owner: next.Owner}, next.id, own, next.origin)
	}
	next.since = now
	if last.id == next.id {
		next.period = b.past.next(last.period, next.Exposure, now)
	}
	b.published[slot] = next
}

func (b *Builder) put(cell tick.Cell, id ecs.ID, parts tick.PartsBuffer, origin tick.Sector) {
	b.frame.Changes = append(b.frame.Changes, tick.Change{
		Cell:   cell,
		ID:     uint64(id),
		Parts:  parts,
		Origin: origin,
	})
}

// originFor returns the Record.Origin of an entity that goes from one publication to the next.
func (last publication) originFor(next publication) tick.Sector {
	dx := int64(last.X) - int64(next.X)
	dy := int64(last.Y) - int64(next.Y)
	switch {
	case last.id != next.id || !last.Placed || !next.Placed || max(dx, -dx, dy, -dy) > 1:
		return tick.Sector{}
	case dx == 0 && dy == 0:
		return last.origin
	}
	return tick.Sector{X: int32(dx), Y: int32(dy)}
}

// pack copies a slot's shared components, its owner-only ones, or both, from the shadows into the
// frame. It returns nil if there are none.
func (b *Builder) pack(slot ecs.Slot, shared, ownerOnly bool) tick.PartsBuffer {
	to := &b.frame.Buffer
	first := len(*to)
	for i := range b.shadows {
		s := &b.shadows[i]
		if b.watches[i].used && s.held.Has(slot) && (s.OwnerOnly && ownerOnly || !s.OwnerOnly && shared) {
			start := to.Begin(i)
			s.pack(to, slot)
			to.End(start)
		}
	}
	if len(*to) == first {
		return nil
	}
	return (*to)[first:]
}

// List adds to a prefetch list what Build is likely to touch.
func (b *Builder) List(l *prefetch.List) {
	prefetch.Add(l, b)
	if f := b.frame; f != nil {
		prefetch.Add(l, f)
		prefetch.AddSlice(l, f.Changes[:min(cap(f.Changes), 8)])
		prefetch.AddSlice(l, f.Buffer[:min(cap(f.Buffer), 256)])
	}
	prefetch.AddSlice(l, b.watches)
	for i, watch := range b.watches {
		watch.watch.List(l)
		if s := &b.shadows[i]; watch.used {
			prefetch.Add(l, s)
			prefetch.AddSlice(l, s.states)
			if watch.moving {
				prefetch.AddSlice(l, s.states[0][:min(len(s.states[0]), len(b.published)*len(s.Leaves))])
			}
		}
	}
}
