package diff

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// added checks the matches of two strings, and counts the bytes of next that are in none.
func added(t *testing.T, old, next string, unit int) int {
	t.Helper()
	var last Match
	count := len(next)
	for _, m := range Matches(nil, old, next, unit) {
		inOrder := m.Old >= last.Old+last.Len && m.New >= last.New+last.Len
		if !inOrder || (m.Old-m.New)%unit != 0 || old[m.Old:][:m.Len] != next[m.New:][:m.Len] {
			t.Fatalf("%+v follows %+v in\n%q\n%q", m, last, old, next)
		}
		last = m
		count -= m.Len
	}
	return count
}

func FuzzMatches(f *testing.F) {
	text := strings.Repeat("the orc hits you for 7, ", 9)
	f.Add("", "", uint8(0))
	f.Add(text, "and "+text[30:]+"misses", uint8(0))
	f.Add(text+"a"+text, "b"+text+text[8:], uint8(3))
	f.Fuzz(func(t *testing.T, old, next string, size uint8) {
		unit := 1 + int(size%32)
		added(t, old[:len(old)/unit*unit], next[:len(next)/unit*unit], unit)
	})
}

func TestLittleIsAddedBeyondWhatWasEdited(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		unit := []int{1, 1, 8, 24}[r.IntN(4)]
		// One byte in so many is not zero.
		rarity := []int{1, 4, 16}[r.IntN(3)]
		items := func(count int) []byte {
			bytes := make([]byte, count*unit)
			for i := range bytes {
				if r.IntN(rarity) == 0 {
					bytes[i] = byte(1 + r.IntN(200))
				}
			}
			return bytes
		}
		old := items(500 + r.IntN(3000))
		next := slices.Clone(old)
		edits := 1 + r.IntN(6)
		for range edits {
			at := r.IntN(len(next)/unit-3) * unit
			next = slices.Replace(next, at, at+r.IntN(3)*unit, items(r.IntN(3))...)
		}
		if got := added(t, string(old), string(next), unit); got > edits*(2*unit+2*anchorSize) {
			t.Errorf("seed %d: %d bytes are added for %d edits of %d bytes", seed, got, edits, 2*unit)
		}
	}
}

// BenchmarkWorstCases times strings of 64 KiB that have nothing in common, or all too much.
func BenchmarkWorstCases(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 1))
	random := func(rarity, values int) string {
		bytes := make([]byte, 1<<16)
		for i := range bytes {
			if r.IntN(rarity) == 0 {
				bytes[i] = byte(r.IntN(values))
			}
		}
		return string(bytes)
	}
	for name, c := range map[string][2]int{"noise": {1, 256}, "bits": {1, 2}, "sparse": {20, 2}} {
		old, next := random(c[0], c[1]), random(c[0], c[1])
		b.Run(name, func(b *testing.B) {
			var matches []Match
			for b.Loop() {
				matches = Matches(matches[:0], old, next, 1)
			}
		})
	}
}
