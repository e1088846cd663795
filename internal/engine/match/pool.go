package match

import (
	"math"
	"slices"
)

// party is a ticket as the search sees it.
type party struct {
	index, size, lane int
	rating, gap       float64
	least             int  // the fewest players that it would start a match with
	hopeful           bool // false only if it can start no match
	lowerAt           int  // where its rating's counts start in pool.lower
}

// pool is the tickets of one mode. Its memory serves each mode in turn.
type pool struct {
	rules   Rules
	parties []party // oldest first
	taken   []bool  // by party
	most    int     // the largest match that the sizes alone allow
	lanes   []lane

	ranked row     // all parties, by rising rating
	below  []int   // below[i] counts the players in ranked[:i]
	lower  []int32 // for each rating and then each lane, how many of its parties are rated lower

	// Scratch.
	sums      sums // for the search too
	spare     row
	stretches []stretch

	matched []int // the tickets of every match so far, of all modes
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
		if t.Rating != 0 && !math.IsNaN(t.Rating) && !math.IsInf(t.Rating, 0) {
			pt.rating = t.Rating
		}
		// The conversion keeps the product from being fused, which would round differently on some processors.
		if gap := p.rules.Gap + float64(p.rules.GapPerSecond*t.Waited.Seconds()); gap > 0 {
			pt.gap = gap
		}
	}
	p.parties = append(p.parties, pt)
}

// arrange follows the last add.
func (p *pool) arrange() {
	p.ranked, p.lanes, p.taken = p.ranked[:0], p.lanes[:0], p.taken[:0]
	players := 0
	for i := range p.parties {
		pt := &p.parties[i]
		pt.lane, players = p.laneFor(pt.size), players+pt.size
		p.ranked, p.taken = append(p.ranked, slot{rating: pt.rating, party: int32(i)}), append(p.taken, false)
	}
	p.sums.reset(min(p.rules.Max, players))
	for i := 0; i < len(p.parties) && p.sums.best < p.sums.limit; i++ {
		p.sums.add(i, p.parties[i].size)
	}
	p.most = p.sums.best
	p.ranked, p.spare = rank(p.ranked, p.spare)
	p.fillLanes()
	p.markHopeful(p.rules.Max)
	if p.rules.Min < p.rules.Max {
		p.markHopeful(p.rules.Min)
	}
}

func (p *pool) fillLanes() {
	p.below, p.lower = append(p.below[:0], 0), slices.Grow(p.lower[:0], len(p.ranked)*len(p.lanes))
	for i, s := range p.ranked {
		if i == 0 || s.rating != p.ranked[i-1].rating {
			for n := range p.lanes {
				p.lower = append(p.lower, int32(len(p.lanes[n].up)))
			}
		}
		pt := &p.parties[s.party]
		pt.lowerAt = len(p.lower) - len(p.lanes)
		p.lanes[pt.lane].up.add(s)
		p.below = append(p.below, p.below[i]+pt.size)
	}
	for n := range p.lanes {
		p.lanes[n].mirror()
	}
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

// take removes a match's parties, and returns their tickets. All the matches of a pass share one array, for all its tickets.
func (p *pool) take(members []int, tickets int) []int {
	if p.matched == nil {
		p.matched = make([]int, 0, tickets)
	}
	start := len(p.matched)
	for _, i := range members {
		p.taken[i], p.matched = true, append(p.matched, p.parties[i].index)
	}
	indexes := slices.Clip(p.matched[start:])
	slices.Sort(indexes)
	return indexes
}
