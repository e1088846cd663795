package wire

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/prefetch"
	"github.com/orrery/orrery/internal/engine/tick"
)

// With returns the records with some changes, which are sorted by id and name no entity twice. A
// change without parts is a removal. If the result is small enough, it is kept in room.
func (r Records) With(changes, room []tick.Record) Records {
	if len(changes) == 0 {
		return r
	}
	var nodes []Records
	if r.branch != nil {
		nodes = r.branch.changedChildren(changes)
	} else if merged := merge(r.leaf(), changes, room); len(merged) > maxLeaf {
		nodes = appendSplit(nil, merged, maxLeaf, leafOf)
	} else {
		return leafOf(merged)
	}
	for len(nodes) > 1 {
		nodes = appendSplit(nil, nodes, maxChildren, branchOf)
	}
	if len(nodes) == 0 {
		return Records{}
	}
	root := nodes[0]
	for root.branch != nil && len(root.branch.children) == 1 {
		root = root.branch.children[0]
	}
	return root
}

// appendChanged appends the nodes that replace r after some changes. They have the height of r,
// and there may be none or several.
func (r Records) appendChanged(nodes []Records, changes []tick.Record) []Records {
	if r.branch != nil {
		return appendSplit(nodes, r.branch.changedChildren(changes), maxChildren, branchOf)
	}
	return appendSplit(nodes, merge(r.leaf(), changes, nil), maxLeaf, leafOf)
}

// changedChildren returns the nodes that replace a branch's children after some changes.
func (b *branch) changedChildren(changes []tick.Record) []Records {
	nodes := make([]Records, 0, len(b.children))
	next := 0 // The first child that is not in nodes yet.
	shrunk := false
	for len(changes) > 0 {
		at := b.childFor(changes[0].ID)
		count := len(changes)
		if at+1 < len(b.children) {
			count, _ = search(changes, b.lowest[at+1])
		}
		nodes = append(nodes, b.children[next:at]...)
		before := len(nodes)
		nodes = b.children[at].appendChanged(nodes, changes[:count])
		shrunk = shrunk || len(nodes) == before || nodes[before].width() < b.children[at].width()
		changes = changes[count:]
		next = at + 1
	}
	nodes = append(nodes, b.children[next:]...)
	if shrunk {
		return joinNarrow(nodes)
	}
	return nodes
}

// width counts a leaf's records, or a branch's children.
func (r Records) width() int {
	if r.branch != nil {
		return len(r.branch.children)
	}
	return r.count
}

// joinNarrow joins the neighbours that together fill at most half a node, so that a cell that
// empties does not keep a large tree. It works in place.
func joinNarrow(nodes []Records) []Records {
	kept := 0
	for _, node := range nodes {
		last := &nodes[max(kept-1, 0)]
		width := last.width() + node.width()
		switch {
		case kept > 0 && node.branch == nil && width <= maxLeaf/2:
			*last = leafOf(slices.Concat(last.leaf(), node.leaf()))
		case kept > 0 && node.branch != nil && width <= maxChildren/2:
			*last = branchOf(joinNarrow(slices.Concat(last.branch.children, node.branch.children)))
		default:
			nodes[kept] = node
			kept++
		}
	}
	clear(nodes[kept:])
	return nodes[:kept]
}

// appendSplit shares items evenly among as few nodes as can hold them, and appends those.
func appendSplit[T any](nodes []Records, items []T, most int, nodeOf func([]T) Records) []Records {
	count := (len(items) + most - 1) / most
	if count == 1 {
		return append(nodes, nodeOf(items))
	}
	for ; count > 0; count-- {
		size := len(items) / count
		// Each node gets a copy, or it would keep its old neighbours in memory.
		nodes = append(nodes, nodeOf(slices.Clone(items[:size])))
		items = items[size:]
	}
	return nodes
}

// merge returns a leaf's records with some changes. It uses room if that is large enough.
func merge(old, changes, room []tick.Record) []tick.Record {
	most := len(old)
	for _, change := range changes {
		if _, found := search(old, change.ID); !found && !change.Parts.Empty() {
			most++
		}
	}
	merged := room[:0]
	if cap(room) < most {
		merged = make([]tick.Record, 0, most)
	}
	for _, change := range changes {
		at, found := search(old, change.ID)
		merged = append(merged, old[:at]...)
		old = old[at:]
		if found {
			prefetch.FetchString(old[0].Parts.Packed()) // The next chunk is a delta against this.
			old = old[1:]
		}
		if !change.Parts.Empty() {
			merged = append(merged, change)
		}
	}
	return append(merged, old...)
}
