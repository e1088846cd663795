package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressIsSilentAtFirstAndThenOccasional(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		short := startProgress(&out, "short")
		time.Sleep(time.Second)
		short.stop()

		long := startProgress(&out, "long")
		for _, amount := range [][2]int64{{0, 0}, {5, 0}, {5, 20}} {
			long.set(amount[0], amount[1])
			time.Sleep(linePeriod)
		}
		long.stop()
		if want := "long: after 2s\nlong: 5 so far after 12s\nlong: 25% after 22s\n"; out.String() != want {
			t.Errorf("got %q, want %q", &out, want)
		}
	})
}
