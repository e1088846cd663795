// Package frame works out how what players see has changed in a tick. Its cost follows what was written or is
// moving, never how many entities there are.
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
	// Unsendable is told of each value with a number that clients are shown wrongly. It may be nil.
	Unsendable func(ecs.Slot)
}

// Exposure says who sees an entity.
type Exposure struct {
	tick.Place
	Groups []string  // the groups that see it from near Place, sorted; "" is everyone
	Owner  tick.Seat // who sees all of it from anywhere, or 0
	Away   bool      // the owner may be looking elsewhere, and so cannot count on the cell at Place
}

// Everyone is the Groups of an entity that is not hidden.
var Everyone = []string{""}

// Builder remembers what has been published of one table.
type Builder struct {
	table    *ecs.Table
	lookouts []lookout   // in the manifest's order
	shadows  []shadow    // likewise
	shown    []showing   // by slot
	frame    *tick.Frame // being filled, or the next to be
	past     past

	// Stale holds the slots whose exposure may have changed. The caller adds to it before Build.
	Stale ecs.Bitset
}

// lookout is kept apart from its shadow, since most columns of most worlds are left alone in a tick.
type lookout struct {
	watch  *ecs.Watch
	moving bool // the shadow has a track that is not at rest
	used   bool // it has ever held a slot
}

// showing is where a slot's records are.
type showing struct {
	period
	id     ecs.ID
	origin tick.Sector
}

// NewBuilder takes a table's visible columns, in the manifest's order. It remembers who was shown what for depth ticks
// before the last.
func NewBuilder(table *ecs.Table, sources []Source, depth uint64) *Builder {
	b := &Builder{table: table, lookouts: make([]lookout, len(sources)), shadows: make([]shadow, len(sources))}
	b.past.depth = depth
	for i, source := range sources {
		b.lookouts[i].watch, b.shadows[i] = ecs.NewLateWatch(source.Column), shadow{Source: source}
	}
	return b
}

// Reuse takes back a frame that nobody reads any more, unless it is so large that keeping it would be a waste.
func (b *Builder) Reuse(f *tick.Frame) {
	if cap(f.Changes) <= maxReused && cap(f.Buffer) <= 128*maxReused {
		*f = tick.Frame{Changes: f.Changes[:0], Buffer: f.Buffer[:0]}
		b.frame = f
	}
}

// Build returns the changes since the last call. It is called once a tick, after the table is swept.
func (b *Builder) Build(now uint64, exposureOf func(ecs.Slot) Exposure) *tick.Frame {
	if b.frame == nil {
		b.frame = &tick.Frame{}
	}
	for i := range b.lookouts {
		if l, s := &b.lookouts[i], &b.shadows[i]; l.moving || !l.watch.Unchanged() {
			l.moving = s.scan(now, l.watch.Settle(), &b.Stale)
			l.used = l.used || !s.held.Empty()
		}
	}
	if !b.Stale.Empty() {
		b.shown = ecs.Grown(b.shown, len(b.table.IDs())-1)
		b.fetchStale()
	}
	for slot := range b.Stale.All() {
		next := showing{id: b.table.ID(slot)}
		if next.id != 0 {
			next.Exposure = exposureOf(slot)
		}
		b.show(slot, next, now)
	}
	b.past.forget(now)
	b.Stale.Clear()
	built := b.frame
	b.frame = nil
	return built
}

// fetchStale asks for what show will read, and the scan has not.
func (b *Builder) fetchStale() {
	for slot := range b.Stale.All() {
		prefetch.Fetch(&b.shown[slot])
	}
	for i, l := range b.lookouts {
		if s := &b.shadows[i]; l.used && !l.moving {
			for slot := range b.Stale.Common(&s.held) {
				prefetch.FetchSlice(s.states.of(slot, len(s.Leaves)))
			}
		}
	}
}

// show publishes a slot's shared record in each of its groups' cells and the rest in its owner's, and withdraws it
// from the cells where it no longer belongs.
func (b *Builder) show(slot ecs.Slot, next showing, now uint64) {
	last := b.shown[slot]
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
	b.shown[slot] = next
}

func (b *Builder) put(cell tick.Cell, id ecs.ID, parts tick.PartsBuffer, origin tick.Sector) {
	b.frame.Changes = append(b.frame.Changes, tick.Change{Cell: cell, ID: uint64(id), Parts: parts, Origin: origin})
}

func (last showing) originFor(next showing) tick.Sector {
	dx, dy := int64(last.X)-int64(next.X), int64(last.Y)-int64(next.Y)
	switch {
	case last.id != next.id || !last.Placed || !next.Placed || max(dx, -dx, dy, -dy) > 1:
		return tick.Sector{}
	case dx == 0 && dy == 0:
		return last.origin
	}
	return tick.Sector{X: int32(dx), Y: int32(dy)}
}

// pack copies a slot's shared components, its owner-only ones or both out of the shadows. With none, it returns nil.
func (b *Builder) pack(slot ecs.Slot, shared, ownerOnly bool) tick.PartsBuffer {
	to := &b.frame.Buffer
	first := len(*to)
	for i := range b.shadows {
		if s := &b.shadows[i]; b.lookouts[i].used && s.held.Has(slot) && (s.OwnerOnly && ownerOnly || !s.OwnerOnly && shared) {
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

// List adds what Build is likely to touch.
func (b *Builder) List(l *prefetch.List) {
	prefetch.Add(l, b)
	if f := b.frame; f != nil {
		prefetch.Add(l, f)
		prefetch.AddSlice(l, f.Changes[:min(cap(f.Changes), 8)])
		prefetch.AddSlice(l, f.Buffer[:min(cap(f.Buffer), 256)])
	}
	prefetch.AddSlice(l, b.lookouts)
	for i, lookout := range b.lookouts {
		lookout.watch.List(l)
		if s := &b.shadows[i]; lookout.used {
			prefetch.Add(l, s)
			prefetch.AddSlice(l, s.states)
			if lookout.moving {
				prefetch.AddSlice(l, s.states[0][:min(len(s.states[0]), len(b.shown)*len(s.Leaves))])
			}
		}
	}
}
