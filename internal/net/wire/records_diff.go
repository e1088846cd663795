package wire

import (
	"math"

	"github.com/orrery/orrery/internal/engine/tick"
)

// differences calls visit for each range of ids in which two Records may differ, in order. It gives
// the records that each has in that range, and the index in base of the first. The nodes that the
// two share are skipped.
func differences(base, next Records, visit func(index int, base, next []tick.Record)) {
	if base.branch == nil && next.branch == nil {
		visit(0, base.leaf(), next.leaf())
		return
	}
	old := walk{node: base}
	now := walk{node: next}
	index := 0
	for old.node.count > 0 || now.node.count > 0 {
		switch {
		case old.node == now.node:
			index += old.node.count
			old.skip()
			now.skip()
		case old.node.branch != nil && (now.node.branch == nil || old.node.count >= now.node.count):
			old.descend()
		case now.node.branch != nil:
			now.descend()
		default:
			// Both are at a leaf. The range ends with the leaf that ends first.
			last := min(old.lastID(), now.lastID())
			records := old.takeUpTo(last)
			visit(index, records, now.takeUpTo(last))
			index += len(records)
		}
	}
}

// walk goes through the nodes of a tree in order of id.
type walk struct {
	node Records // The node that it is at, or the rest of a leaf. It is empty at the end.
	// The nodes that come after it on each level. A level is added only for more than maxChildren
	// nodes, so no cell that fits in memory comes near this height.
	later [24][]Records
	depth int
}

// skip moves past the node.
func (w *walk) skip() {
	for w.depth > 0 && len(w.later[w.depth-1]) == 0 {
		w.depth--
	}
	w.node = Records{}
	if w.depth > 0 {
		later := &w.later[w.depth-1]
		w.node = (*later)[0]
		*later = (*later)[1:]
	}
}

// descend moves to the node's first child.
func (w *walk) descend() {
	w.later[w.depth] = w.node.branch.children
	w.depth++
	w.skip()
}

// lastID returns the highest id in the leaf. At the end it returns the highest possible one.
func (w *walk) lastID() uint64 {
	if w.node.count == 0 {
		return math.MaxUint64
	}
	return w.node.leaf()[w.node.count-1].ID
}

// takeUpTo moves past the leaf's records up to and including an id, and returns them.
func (w *walk) takeUpTo(id uint64) []tick.Record {
	records := w.node.leaf()
	count, found := search(records, id)
	if found {
		count++
	}
	w.node = leafOf(records[count:])
	if w.node.count == 0 {
		w.skip()
	}
	return records[:count]
}
