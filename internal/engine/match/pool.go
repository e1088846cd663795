package match

import (
	"math"
	"slices"
)

// party is a ticket as the search sees it.
type party struct {
	index, size, group int
	rating, gap        float64
	minPlayers         int  // The fewest players that the party would start a match with.
	viable             bool // This is false only if the party cannot start any match.
	lowerAt            int  // The index in pool.lower at which the counts for its rating start.
}

// pool holds the tickets of one mode. Its memory is reused for each mode in turn.
type pool struct {
	rules      Rules
	parties    []party // The parties, oldest first.
	taken      []bool  // Whether each party is already in a match.
	maxPlayers int     // The largest match that the parties' sizes allow.
	groups     []sizeGroup

	ranked row   // All the parties, by rising rating.
	below  []int // below[i] counts the players in ranked[:i].
	// For each rating and each size group, the number of its parties that are rated lower.
	lower []int32

	// These fields are scratch memory.
	sums    subsetSums // The search uses this too.
	spare   row
	windows []window

	matched []int // The tickets of every match so far, in all modes.
}

func (p *pool) add(index int, t *Ticket) {
	if t.Size < 1 || t.Size > p.rules.Max {
		return
	}
	pt := party{index: index, size: t.Size, minPlayers: p.rules.Max}
	if t.Waited >= p.rules.Wait {
		pt.minPlayers = min(p.rules.Min, p.rules.Max)
	}
	if p.rules.rated() {
		if t.Rating != 0 && !math.IsNaN(t.Rating) && !math.IsInf(t.Rating, 0) {
			pt.rating = t.Rating
		}
		// The conversion keeps the product from being fused, which would round differently on some
		// processors.
		if gap := p.rules.Gap + float64(p.rules.GapPerSecond*t.Waited.Seconds()); gap > 0 {
			pt.gap = gap
		}
	}
	p.parties = append(p.parties, pt)
}

// prepare sorts and indexes the parties for the search. It is called after the last add.
func (p *pool) prepare() {
	p.ranked = p.ranked[:0]
	p.groups = p.groups[:0]
	p.taken = p.taken[:0]
	players := 0
	for i := range p.parties {
		pt := &p.parties[i]
		pt.group = p.groupFor(pt.size)
		players += pt.size
		p.ranked = append(p.ranked, entry{rating: pt.rating, party: int32(i)})
		p.taken = append(p.taken, false)
	}
	p.sums.reset(min(p.rules.Max, players))
	for i := 0; i < len(p.parties) && p.sums.best < p.sums.limit; i++ {
		p.sums.add(i, p.parties[i].size)
	}
	p.maxPlayers = p.sums.best
	p.ranked, p.spare = rank(p.ranked, p.spare)
	p.fillGroups()
	p.markViable(p.rules.Max)
	if p.rules.Min < p.rules.Max {
		p.markViable(p.rules.Min)
	}
}

func (p *pool) fillGroups() {
	p.below = append(p.below[:0], 0)
	p.lower = slices.Grow(p.lower[:0], len(p.ranked)*len(p.groups))
	for i, s := range p.ranked {
		if i == 0 || s.rating != p.ranked[i-1].rating {
			for n := range p.groups {
				p.lower = append(p.lower, int32(len(p.groups[n].up)))
			}
		}
		pt := &p.parties[s.party]
		pt.lowerAt = len(p.lower) - len(p.groups)
		p.groups[pt.group].up.add(s)
		p.below = append(p.below, p.below[i]+pt.size)
	}
	for n := range p.groups {
		p.groups[n].fillDown()
	}
}

// groupFor returns the index of the group for a size, adding one if necessary.
func (p *pool) groupFor(size int) int {
	n := len(p.groups)
	for i := range n {
		if p.groups[i].size == size {
			return i
		}
	}
	p.groups = slices.Grow(p.groups, 1)[:n+1]
	old := &p.groups[n]
	*old = sizeGroup{size: size, up: old.up[:0], down: old.down[:0]}
	return n
}

// take marks a match's parties as taken, and returns the indexes of their tickets. All the matches
// of a pass share one array, which has room for every ticket.
func (p *pool) take(members []int, tickets int) []int {
	if p.matched == nil {
		p.matched = make([]int, 0, tickets)
	}
	start := len(p.matched)
	for _, i := range members {
		p.taken[i] = true
		p.matched = append(p.matched, p.parties[i].index)
	}
	indexes := slices.Clip(p.matched[start:])
	slices.Sort(indexes)
	return indexes
}
