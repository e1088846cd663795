package match

// window is the shortest run of pool.ranked, from some start, that has enough players.
type window struct {
	end   int
	width float64 // The difference between its highest and lowest rating.
}

// markViable saves the search from trying where players are too sparse. Among the parties that
// would start a match with least players, it marks those that have so many around them within their
// rating gap. It is a sliding window minimum.
func (p *pool) markViable(least int) {
	if least > p.maxPlayers {
		return
	}
	// open has the windows that may still be the narrowest around a party, the narrowest and oldest
	// first.
	open := p.windows[:0]
	oldest, start, end := 0, 0, 0
	for i, s := range p.ranked {
		for end < len(p.ranked) && p.below[end]-p.below[i] < least {
			end++
		}
		if p.below[end]-p.below[i] >= least {
			next := window{end, p.ranked[max(i, end-1)].rating - s.rating}
			for len(open) > oldest && open[len(open)-1].width >= next.width {
				open = open[:len(open)-1]
			}
			open = append(open, next)
		}
		for oldest < len(open) && open[oldest].end <= i {
			oldest++
		}
		// Move start to the beginning of the shortest run that ends with this party.
		for start < i && p.below[i+1]-p.below[start+1] >= least {
			start++
		}
		if pt := &p.parties[s.party]; pt.minPlayers == least {
			inWindow := oldest < len(open) && open[oldest].width <= pt.gap
			endsRun := p.below[i+1]-p.below[start] >= least && s.rating-p.ranked[start].rating <= pt.gap
			pt.viable = inWindow || endsRun
		}
	}
	p.windows = open
}
