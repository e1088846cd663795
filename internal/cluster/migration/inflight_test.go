package migration

import (
	"testing"
	"time"

	"github.com/orrery/orrery/internal/storage/store"
)

func TestThereIsRoomInFlightAgainWhenAWorldIsTakenOrNotHeardOf(t *testing.T) {
	var f inFlight
	load := func(key string, bytes int, after time.Duration, want bool) {
		t.Helper()
		if f.add(store.ClaimKey{Key: key}, bytes, time.Unix(0, 0).Add(after)) != want {
			t.Fatalf("%s: want %v", key, want)
		}
	}
	load("large", 24<<20, 0, true)
	load("the rest", 8<<20, 0, true)
	load("a byte more", 1, 0, false)
	f.remove(store.ClaimKey{Key: "large"})
	load("next", 24<<20, 0, true)
	load("early", 24<<20, 15*time.Second-1, false)
	load("late", 24<<20, 15*time.Second, true)
}
