// Package frame works out how what players see has changed in a tick. Its cost depends on what was
// written or is moving, and never on how many entities there are.
package frame

import (
	"math/bits"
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
	packer
	table     *ecs.Table
	watches   []columnWatch // One for each visible column, in the manifest's order.
	published []publication // Where each slot was last published.
	frame     *tick.Frame   // The frame that is being filled, or will be filled next.
	past      past
	restored  bool // No frame has been built since Restore.

	// Stale holds the slots whose exposure may have changed. The caller adds to it before Build.
	Stale ecs.Bitset
	due   ecs.Bitset // The slots to publish, which are the stale ones and those that look different.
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
		packer:  newPacker(sources),
		table:   table,
		watches: make([]columnWatch, len(sources)),
	}
	b.past.depth = depth
	for i, source := range sources {
		b.watches[i].watch = ecs.NewLateWatch(source.Column)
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
		if l := &b.watches[i]; l.moving || !l.watch.Unchanged() {
			b.scan(i, now)
		}
	}
	b.due.AddAll(&b.Stale)
	if !b.due.Empty() {
		b.published = ecs.Grown(b.published, len(b.table.IDs())-1)
		b.prefetchDue()
	}
	for slot := range b.due.All() {
		id := b.table.ID(slot)
		if id == b.published[slot].id && !b.Stale.Has(slot) {
			b.republish(slot)
			continue
		}
		next := publication{id: id}
		if id != 0 {
			next.Exposure = exposureOf(slot)
		}
		b.publish(slot, next, now)
	}
	b.due.Clear()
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

// scan brings a component's shadow up to date, and notes which slots must be published.
func (b *Builder) scan(component int, now uint64) {
	l, s := &b.watches[component], &b.shadows[component]
	written := l.watch.Settle()
	written.AddAll(&s.moving)
	s.moving.Clear()
	for page, word := range written.Pages {
		written.FetchAhead(page, s.fetch)
		o := s.scan(now, page, word)
		b.Stale.AddWord(page, o.toggled)
		b.due.AddWord(page, o.differing)
		b.note(component, page, o)
	}
	l.moving = !s.moving.Empty()
	l.used = l.used || !s.held.Empty()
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

// prefetchDue prefetches what publish will read and the scan has not already read.
func (b *Builder) prefetchDue() {
	for slot := range b.due.All() {
		prefetch.Fetch(&b.published[slot])
		if b.hasLarge.Has(slot) {
			prefetch.FetchSlice(b.large.of(slot))
			continue
		}
		for i, word := range b.componentsOf(slot) {
			for ; word != 0; word &= word - 1 {
				prefetch.FetchSlice(b.shadows[i*64+bits.TrailingZeros64(word)].numbers.of(slot))
			}
		}
	}
}

// publish puts a slot's shared record in the cell of each of its groups, and the rest in its
// owner's cell. It withdraws the entity from the cells where it no longer belongs.
func (b *Builder) publish(slot ecs.Slot, next publication, now uint64) {
	last := b.published[slot]
	next.origin = last.originFor(next)

	shared, own := b.packBoth(slot, &next.Exposure)
	if shared.isEmpty() {
		next.Groups = nil
	}
	if own.isEmpty() {
		next.Owner = 0
	}

	for _, group := range last.Groups {
		if last.id != next.id || last.Place != next.Place || !slices.Contains(next.Groups, group) {
			b.put(tick.Cell{Place: last.Place, Group: group}, last.id, packed{}, tick.Sector{})
		}
	}
	if last.Owner != 0 && (last.id != next.id || last.Owner != next.Owner) {
		b.put(tick.Cell{Owner: last.Owner}, last.id, packed{}, tick.Sector{})
	}
	b.putBoth(&next, shared, own)
	next.since = now
	if last.id == next.id {
		next.period = b.past.next(last.period, next.Exposure, now)
	}
	b.published[slot] = next
}

// republish is publish for a slot in which only values have changed. It stays in the same cells.
func (b *Builder) republish(slot ecs.Slot) {
	last := &b.published[slot]
	shared, own := b.packBoth(slot, &last.Exposure)
	b.putBoth(last, shared, own)
}

// packBoth returns the record for an entity's groups and the one for its owner.
func (b *Builder) packBoth(slot ecs.Slot, e *Exposure) (shared, own packed) {
	if len(e.Groups) > 0 {
		shared = b.pack(&b.frame.Buffer, slot, sharedParts)
	}
	if e.Owner != 0 {
		own = b.pack(&b.frame.Buffer, slot, e.ownContents())
	}
	b.finish(slot, shared, own)
	return shared, own
}

func (b *Builder) putBoth(p *publication, shared, own packed) {
	for _, group := range p.Groups {
		b.put(tick.Cell{Place: p.Place, Group: group}, p.id, shared, p.origin)
	}
	if p.Owner != 0 {
		b.put(tick.Cell{Owner: p.Owner}, p.id, own, p.origin)
	}
}

// put adds a change to the frame. It fills in the fields one by one, which is faster than a copy.
func (b *Builder) put(cell tick.Cell, id ecs.ID, parts packed, origin tick.Sector) {
	changes := slices.Grow(b.frame.Changes, 1)
	b.frame.Changes = changes[:len(changes)+1]
	change := &b.frame.Changes[len(changes)]
	change.Cell = cell
	change.ID = uint64(id)
	change.Origin = origin
	change.Small = parts.small
	change.Large = tick.Parts{}
	if parts.large != nil {
		change.Large = *parts.large
	}
}

// ownContents says what goes in the owner's cell. That includes the shared components if the owner
// may not find them in any other.
func (e *Exposure) ownContents() contents {
	if e.Away || !slices.Equal(e.Groups, Everyone) {
		return allParts
	}
	return ownerParts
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

// List adds to a prefetch list what Build is likely to touch.
func (b *Builder) List(l *prefetch.List) {
	prefetch.Add(l, b)
	if f := b.frame; f != nil {
		prefetch.Add(l, f)
		prefetch.AddSlice(l, f.Changes[:min(cap(f.Changes), 8)])
		prefetch.AddSlice(l, f.Buffer[:min(cap(f.Buffer), 256)])
	}
	prefetch.AddSlice(l, b.watches)
	prefetch.AddSlice(l, b.holds[:min(len(b.holds), ecs.PageSize)])
	for i, watch := range b.watches {
		watch.watch.List(l)
		if s := &b.shadows[i]; watch.used {
			prefetch.Add(l, s)
			prefetch.AddSlice(l, s.runs)
			prefetch.AddSlice(l, s.numbers.pages)
			prefetch.AddSlice(l, s.tracks.pages)
			if watch.moving {
				prefetch.AddSlice(l, s.tracks.firstSlots(len(b.published)))
			}
		}
	}
}
