package console

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/inspect"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/space"
)

// surveyOf gives the entities the ids from 10 up.
func surveyOf(places ...space.Vec) *inspect.Survey {
	s := &inspect.Survey{Positions: places}
	for slot := range places {
		s.IDs = append(s.IDs, ecs.ID(10+slot))
		s.Placed.Add(ecs.Slot(slot))
	}
	return s
}

func anySort(ecs.Slot) int { return 7 }

func TestChartHasTheDotsInViewAndCountsTheirSectorsWhole(t *testing.T) {
	s := surveyOf(space.Vec{X: -5, Y: 5}, space.Vec{X: -95, Y: 5}, space.Vec{X: 900, Y: 5})
	s.Awake = []tick.Sector{{X: -1}, {X: 9}}
	want := chart{
		Bounds: &box{-95, 5, 900, 5}, InView: 1, Dots: [][4]float64{{10, -5, 5, 7}},
		Square: 100, Counts: [][3]int32{{-1, 0, 2}}, Awake: [][2]int32{{-1, 0}},
	}
	if diff := cmp.Diff(want, drawChart(s, 100, &box{-10, 0, 10, 10}, anySort)); diff != "" {
		t.Error(diff)
	}
}

func TestChartOfAHugeWorldIsSmallAndHasEveryPlayer(t *testing.T) {
	places := make([]space.Vec, 100_000)
	for i := range places {
		places[i] = space.Vec{X: float64(i%400) * 1000, Y: float64(i/400) * 1000}
	}
	s := surveyOf(places...)
	s.Players = map[ecs.ID]string{11: "ann", 12: "bob", 14: "cy"}
	c := drawChart(s, 256, nil, anySort)
	counted := 0
	for _, square := range c.Counts {
		counted += int(square[2])
	}
	if math.Abs(float64(len(c.Dots)-maxDots)) > 50 || len(c.Counts) > maxSquares*maxSquares || counted != len(places) {
		t.Errorf("%d dots, and %d entities in %d squares", len(c.Dots), counted, len(c.Counts))
	}
	for id, player := range s.Players {
		if !slices.ContainsFunc(c.Dots, func(dot [4]float64) bool { return dot[0] == float64(id) }) {
			t.Errorf("%s is not on the chart", player)
		}
	}
}

func TestChartLeavesOffWhatIsNowhereInAnyView(t *testing.T) {
	s := surveyOf(space.Vec{X: math.NaN()}, space.Vec{Y: math.Inf(1)}, space.Vec{X: 1e300}, space.Vec{X: 3, Y: 4})
	for _, view := range []*box{nil, {-math.MaxFloat64, -1e300, math.MaxFloat64, 1e300}} {
		c := drawChart(s, 256, view, anySort)
		if _, err := json.Marshal(c); err != nil || len(c.Dots) != 1 || *c.Bounds != (box{3, 4, 3, 4}) {
			t.Errorf("view %v: %+v, %v", view, c, err)
		}
	}
}
