package match

import "math/bits"

// sums finds which numbers of players can be made from whole parties. Each is made in the first way that became
// possible, so parties that were added earlier are preferred.
type sums struct {
	limit int
	best  int      // the greatest that can be made, at most limit
	made  []uint64 // a bit for each sum
	last  []step   // for each sum that is made, the party that completed it
}

type step struct{ party, size int }

func (s *sums) reset(limit int) {
	if len(s.last) <= limit {
		s.last = make([]step, limit+1)
	}
	s.limit, s.best, s.made = limit, 0, append(s.made[:0], 1)
}

func (s *sums) add(party, size int) {
	top := min(s.best+size, s.limit) / 64
	for len(s.made) <= top {
		s.made = append(s.made, 0)
	}
	words, shift := size/64, uint(size%64)
	for w := top; w >= words; w-- { // downward, so that no sum uses the party twice
		fresh := s.made[w-words] << shift
		if w > words {
			fresh |= s.made[w-words-1] >> (64 - shift)
		}
		fresh &^= s.made[w]
		s.made[w] |= fresh
		for ; fresh != 0; fresh &= fresh - 1 {
			if sum := w*64 + bits.TrailingZeros64(fresh); sum <= s.limit {
				s.last[sum], s.best = step{party, size}, max(s.best, sum)
			}
		}
	}
}

// appendBest appends the parties that make best.
func (s *sums) appendBest(parties []int) []int {
	for sum := s.best; sum > 0; sum -= s.last[sum].size {
		parties = append(parties, s.last[sum].party)
	}
	return parties
}
