package match

// stretch is the shortest run of ranked, from some place on, that has enough players.
type stretch struct {
	end   int
	width float64 // in rating
}

// markHopeful spares the search where players are too sparse. It marks the parties that would start a match with least
// players, if there are that many around them within their gap.
func (p *pool) markHopeful(least int) {
	if least > p.most {
		return
	}
	open := p.stretches[:0] // those that may yet be the narrowest around a party, narrowest and oldest first
	oldest, start, end := 0, 0, 0
	for i, s := range p.ranked {
		for end < len(p.ranked) && p.below[end]-p.below[i] < least {
			end++
		}
		if p.below[end]-p.below[i] >= least {
			next := stretch{end, p.ranked[max(i, end-1)].rating - s.rating}
			for len(open) > oldest && open[len(open)-1].width >= next.width {
				open = open[:len(open)-1]
			}
			open = append(open, next)
		}
		for oldest < len(open) && open[oldest].end <= i {
			oldest++
		}
		for start < i && p.below[i+1]-p.below[start+1] >= least { // to the shortest run that ends with this party
			start++
		}
		if pt := &p.parties[s.party]; pt.least == least {
			pt.hopeful = oldest < len(open) && open[oldest].width <= pt.gap ||
				p.below[i+1]-p.below[start] >= least && s.rating-p.ranked[start].rating <= pt.gap
		}
	}
	p.stretches = open
}
