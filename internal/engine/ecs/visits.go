package ecs

// maxNesting is how many joins inside one another are told apart. Deeper ones share the last place.
const maxNesting = 4

// visits knows where the joins in progress are, so that after a panic it can say which entities were at hand.
type visits struct {
	depth   int
	any     bool             // Some join has found an entity.
	slots   [maxNesting]Slot // Outermost first.
	skipped *Bitset          // The slots that joins pass over. It may be nil.
}

// StartVisits comes before game code runs. Until the next call, joins pass over the slots in skipped, which may be nil.
func (t *Table) StartVisits(skipped *Bitset) {
	t.visits.depth = 0
	t.visits.any = false
	t.visits.skipped = skipped
}

// Visited reports whether any join has found an entity since StartVisits.
func (t *Table) Visited() bool { return t.visits.any }

// Visiting returns the entities at which the outermost and the innermost unfinished join stand, or zeros if there is
// no such join.
func (t *Table) Visiting() (outer, inner ID) {
	v := &t.visits
	if v.depth == 0 {
		return 0, 0
	}
	return t.ids[v.slots[0]], t.ids[v.slots[min(v.depth, maxNesting)-1]]
}
