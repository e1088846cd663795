package match

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRankingByRadixGivesTheOrderThatComparingDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, draw := range map[string]func() float64{
		"whole, with ties": func() float64 { return float64(random.IntN(100) - 50) },
		"of any size":      func() float64 { return math.Ldexp(random.NormFloat64(), random.IntN(1000)-500) },
	} {
		slots := make(row, 4*leastForRadix)
		for i := range slots {
			slots[i] = entry{rating: draw(), party: int32(i)}
		}
		want := slices.SortedFunc(slices.Values(slots), compareEntries)
		if got, _ := rank(slots, nil); !slices.Equal(got, want) {
			t.Errorf("ratings that are %s come out of order", name)
		}
	}
}
