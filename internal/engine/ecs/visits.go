package ecs

// maxNesting is how many nested joins are tracked separately. Deeper ones share the last entry.
const maxNesting = 4

// visits tracks where the running joins are, so that after a panic the table can say which entities
// were being visited.
type visits struct {
	depth   int
	any     bool             // Some join has found an entity.
	slots   [maxNesting]Slot // The slot that each join is at, the outermost first.
	skipped *Bitset          // The slots that joins pass over. It may be nil.
}

// StartVisits is called before game code runs. Until the next call, joins skip the slots in
// skipped, which may be nil.
func (t *Table) StartVisits(skipped *Bitset) {
	t.visits.depth = 0
	t.visits.any = false
	t.visits.skipped = skipped
}

// Visited reports whether any join has found an entity since StartVisits.
func (t *Table) Visited() bool { return t.visits.any }

// Visiting returns the entities at which the outermost and the innermost unfinished join stand, or
// zeros if there is no such join.
func (t *Table) Visiting() (outer, inner ID) {
	v := &t.visits
	if v.depth == 0 {
		return 0, 0
	}
	return t.ids[v.slots[0]], t.ids[v.slots[min(v.depth, maxNesting)-1]]
}
