package match

import "math/bits"

// subsetSums finds which numbers of players can be made from whole parties. Each number is made in
// the first way that became possible, so parties that were added earlier are preferred.
type subsetSums struct {
	limit int
	best  int      // The greatest sum that can be made. It is at most limit.
	made  []uint64 // One bit for each sum that can be made.
	last  []step   // For each sum that can be made, the party that completed it.
}

type step struct{ party, size int }

func (s *subsetSums) reset(limit int) {
	if len(s.last) <= limit {
		s.last = make([]step, limit+1)
	}
	s.limit = limit
	s.best = 0
	s.made = append(s.made[:0], 1)
}

func (s *subsetSums) add(party, size int) {
	top := min(s.best+size, s.limit) / 64
	for len(s.made) <= top {
		s.made = append(s.made, 0)
	}
	words, shift := size/64, uint(size%64)
	for w := top; w >= words; w-- { // Going downward keeps a sum from using the party twice.
		fresh := s.made[w-words] << shift
		if w > words {
			fresh |= s.made[w-words-1] >> (64 - shift)
		}
		fresh &^= s.made[w]
		s.made[w] |= fresh
		for ; fresh != 0; fresh &= fresh - 1 {
			if sum := w*64 + bits.TrailingZeros64(fresh); sum <= s.limit {
				s.last[sum] = step{party, size}
				s.best = max(s.best, sum)
			}
		}
	}
}

// appendBest appends the parties that make best.
func (s *subsetSums) appendBest(parties []int) []int {
	for sum := s.best; sum > 0; sum -= s.last[sum].size {
		parties = append(parties, s.last[sum].party)
	}
	return parties
}
