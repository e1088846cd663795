package space_test

import (
	"math"
	"strings"
	"testing"

	"github.com/orrery/orrery/space"
)

func TestPolygonHasUpToTenThousandCorners(t *testing.T) {
	for corners, fits := range map[int]bool{10_000: true, 10_001: false, 200_000: false} {
		ring := make([]space.Vec, corners)
		for i := range ring {
			ring[i] = space.Heading(2 * math.Pi * float64(i) / float64(corners)).Scale(1e9 - 1)
		}
		if _, err := space.NewMap(space.Polygon(ring...)); fits != (err == nil) || !fits && !strings.Contains(err.Error(), "10000") {
			t.Errorf("%d corners: %v", corners, err)
		}
	}
}
