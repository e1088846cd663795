package wire

import (
	"iter"
	"slices"
	"sort"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Records is the contents of one cell, sorted by entity id. It is immutable, and its zero value is
// empty.
//
// It is a B-tree whose nodes count their records. A change copies only the nodes above it, and
// shares all others with the older Records. So both making a change and finding it again cost
// about the same in a cell of any size. Most cells are a single leaf.
type Records struct {
	count int
	// A leaf has count records from first on, and any other node has a branch. A slice would make
	// a small cell's snapshot too large for two cache lines.
	first  *tick.Record
	branch *branch
}

// branch holds the children of a node. None is empty, and all have the same height.
type branch struct {
	children []Records
	lowest   []uint64 // The lowest id in each child.
}

// The most records in a leaf, and the most children of a branch.
const (
	maxLeaf     = 64
	maxChildren = 16
)

func leafOf(records []tick.Record) Records {
	if len(records) == 0 {
		return Records{}
	}
	return Records{count: len(records), first: &records[0]}
}

func branchOf(children []Records) Records {
	node := Records{branch: &branch{children: children, lowest: make([]uint64, len(children))}}
	for i, child := range children {
		node.count += child.count
		node.branch.lowest[i] = child.lowestID()
	}
	return node
}

// leaf returns the records of a node that has no branch.
func (r Records) leaf() []tick.Record { return unsafe.Slice(r.first, r.count) }

func (r Records) lowestID() uint64 {
	if r.branch != nil {
		return r.branch.lowest[0]
	}
	return r.first.ID
}

// Len counts the records.
func (r Records) Len() int { return r.count }

// At returns the record with an index, which must be below Len.
func (r Records) At(index int) tick.Record {
	for r.branch != nil {
		children := r.branch.children
		for index >= children[0].count {
			index -= children[0].count
			children = children[1:]
		}
		r = children[0]
	}
	return r.leaf()[index]
}

// Find returns an entity's record and its index.
func (r Records) Find(id uint64) (record tick.Record, index int, found bool) {
	for r.branch != nil {
		at := r.branch.childFor(id)
		for _, child := range r.branch.children[:at] {
			index += child.count
		}
		r = r.branch.children[at]
	}
	at, found := search(r.leaf(), id)
	if !found {
		return record, 0, false
	}
	return r.leaf()[at], index + at, true
}

// childFor returns the index of the child in which an id belongs.
func (b *branch) childFor(id uint64) int {
	at, found := slices.BinarySearch(b.lowest, id)
	if found {
		return at
	}
	return max(at-1, 0)
}

// search returns the index at which an id is or belongs in a sorted list of records.
func search(records []tick.Record, id uint64) (index int, found bool) {
	i := sort.Search(len(records), func(i int) bool { return records[i].ID >= id })
	return i, i < len(records) && records[i].ID == id
}

// All yields the records in order.
func (r Records) All() iter.Seq[tick.Record] {
	return func(yield func(tick.Record) bool) { r.each(yield) }
}

func (r Records) each(yield func(tick.Record) bool) bool {
	if r.branch != nil {
		for _, child := range r.branch.children {
			if !child.each(yield) {
				return false
			}
		}
		return true
	}
	for _, record := range r.leaf() {
		if !yield(record) {
			return false
		}
	}
	return true
}

// Prefetch asks the processor for the records of a small cell.
func (r Records) Prefetch() {
	if r.branch == nil {
		prefetch.FetchSlice(r.leaf())
	}
}
