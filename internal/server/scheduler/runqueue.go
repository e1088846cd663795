package scheduler

import "time"

// turn is when a runner is to be given to a worker. Of two turns at one time the older runner's is
// first, so each world keeps its place in the tick period.
type turn struct {
	at     time.Duration
	number uint64
	runner *Runner
}

func (t turn) before(other turn) bool {
	return t.at < other.at || t.at == other.at && t.number < other.number
}

// runQueue is a binary heap of turns. It is written out, since container/heap allocates for each.
type runQueue []turn

func (q runQueue) due(now time.Duration) bool { return len(q) > 0 && q[0].at <= now }

func (q *runQueue) push(t turn) {
	*q = append(*q, t)
	q.siftUp(len(*q)-1, t)
}

// siftUp puts a turn in the gap at index i, or above it.
func (q runQueue) siftUp(i int, t turn) {
	for i > 0 && t.before(q[(i-1)/2]) {
		q[i] = q[(i-1)/2]
		i = (i - 1) / 2
	}
	q[i] = t
}

func (q *runQueue) pop() turn {
	all := *q
	first, last := all[0], len(all)-1
	gap := 0
	for child := 1; child < last; child = 2*gap + 1 {
		if child+1 < last && all[child+1].before(all[child]) {
			child++
		}
		all[gap] = all[child]
		gap = child
	}
	all.siftUp(gap, all[last])
	all[last] = turn{}
	*q = all[:last]
	return first
}
