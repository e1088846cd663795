package storetest

import "github.com/orrery/orrery/internal/storage/store"

var sequenceTests = []func(subject){sequenceNeverGivesANumberTwice}

func sequenceNeverGivesANumberTwice(s subject) {
	reserve := func(sequence, from, count, want int64) {
		s.t.Helper()
		first, err := s.Reserve(s.t.Context(), sequence, from, count)
		s.ok(err)
		if first != want {
			s.t.Fatalf("sequence %d from %d gave %d, want %d", sequence, from, first, want)
		}
	}
	reserve(0, 0, 10, 0)
	reserve(0, 5, 10, 10)
	reserve(7, 3, 10, 3)
	reserve(0, 1<<40, 10, 1<<40)
	s.ok(s.Replace(s.t.Context(), true, func(store.Visitor) error { return nil }))
	reserve(0, 0, 1, 1<<40+10)
}
