package scheduler

import "time"

// visit is when a runner is to be looked at. Of two at one time the older runner is first, so each keeps its place in
// the tick.
type visit struct {
	at     time.Duration
	number uint64
	runner *Runner
}

func (v visit) before(other visit) bool {
	return v.at < other.at || v.at == other.at && v.number < other.number
}

// agenda is a binary heap of visits. It is written out, since container/heap allocates for each.
type agenda []visit

func (a agenda) due(now time.Duration) bool { return len(a) > 0 && a[0].at <= now }

func (a *agenda) push(v visit) {
	*a = append(*a, v)
	a.raise(len(*a)-1, v)
}

// raise puts v in the gap at i, or above it.
func (a agenda) raise(i int, v visit) {
	for ; i > 0 && v.before(a[(i-1)/2]); i = (i - 1) / 2 {
		a[i] = a[(i-1)/2]
	}
	a[i] = v
}

func (a *agenda) pop() visit {
	all, end := *a, len(*a)-1
	first, gap := all[0], 0
	for child := 1; child < end; child = 2*gap + 1 {
		if child+1 < end && all[child+1].before(all[child]) {
			child++
		}
		all[gap], gap = all[child], child
	}
	all.raise(gap, all[end])
	all[end], *a = visit{}, all[:end]
	return first
}
