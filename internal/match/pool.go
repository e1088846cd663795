package match

import (
	"math"
	"slices"
)

// party is a ticket as the search sees it.
type party struct {
	index, size, lane int
	rating            float64
	accepts           span
	least             int  // the fewest players that it would start a match with
	hopeful           bool // false only if it can start no match
	taken             bool
}

// span is a range of ratings, with both ends.
type span struct{ low, high float64 }

func (s span) has(rating float64) bool { return s.low <= rating && rating <= s.high }

func (s span) covers(o span) bool { return s.low <= o.low && o.high <= s.high }

// pool is the tickets of one mode. Its memory serves each mode in turn.
type pool struct {
	rules   Rules
	parties []party // oldest first
	players int     // in parties
	lanes   []lane

	ranked row   // all parties, by rising rating
	below  []int // below[i] counts the players in ranked[:i]
}

func (p *pool) add(index int, t *Ticket) {
	if t.Size < 1 || t.Size > p.rules.Max {
		return
	}
	pt := party{index: index, size: t.Size, least: p.rules.Max}
	if t.Waited >= p.rules.Wait {
		pt.least = min(p.rules.Min, p.rules.Max)
	}
	if p.rules.rated() {
		if !math.IsNaN(t.Rating) && !math.IsInf(t.Rating, 0) {
			pt.rating = t.Rating
		}
		pt.accepts = span{pt.rating, pt.rating}
		// The conversion keeps the product from being fused, which would round differently on some processors.
		if gap := p.rules.Gap + float64(p.rules.GapPerSecond*t.Waited.Seconds()); gap > 0 {
			pt.accepts = span{pt.rating - gap, pt.rating + gap}
		}
	}
	p.parties = append(p.parties, pt)
}

// arrange follows the last add.
func (p *pool) arrange() {
	p.ranked, p.lanes = p.ranked[:0], p.lanes[:0]
	for i := range p.parties {
		p.ranked = append(p.ranked, slot{rating: p.parties[i].rating, party: int32(i)})
	}
	slices.SortFunc(p.ranked, compareSlots)
	p.below, p.players = append(p.below[:0], 0), 0
	for _, s := range p.ranked {
		pt := &p.parties[s.party]
		pt.lane = p.laneFor(pt.size)
		p.lanes[pt.lane].up.add(s)
		p.players += pt.size
		p.below = append(p.below, p.players)
	}
	for i := range p.lanes {
		p.lanes[i].mirror()
	}
	p.markHopeful()
}

func (p *pool) laneFor(size int) int {
	n := len(p.lanes)
	for i := range n {
		if p.lanes[i].size == size {
			return i
		}
	}
	p.lanes = slices.Grow(p.lanes, 1)[:n+1]
	old := &p.lanes[n]
	*old = lane{size: size, up: old.up[:0], down: old.down[:0]}
	return n
}

// markHopeful spares the search where players are too sparse: a match lies within what its lowest party accepts, so
// there must be enough players there.
func (p *pool) markHopeful() {
	var fullEnd, smallEnd int // the ends in ranked of the furthest stretches with Max and with Min players
	for i, s := range p.ranked {
		pt := &p.parties[s.party]
		end := p.ranked.above(i, pt.accepts.high)
		players := p.below[end] - p.below[i]
		if players >= p.rules.Max {
			fullEnd = max(fullEnd, end)
		}
		if players >= p.rules.Min {
			smallEnd = max(smallEnd, end)
		}
		pt.hopeful = i < fullEnd || i < smallEnd && pt.least < p.rules.Max
	}
}

// take removes a match's parties, and returns their tickets.
func (p *pool) take(members []int) []int {
	indexes := make([]int, len(members))
	for n, i := range members {
		p.parties[i].taken, indexes[n] = true, p.parties[i].index
	}
	slices.Sort(indexes)
	return indexes
}
