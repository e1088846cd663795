package space_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/orrery/orrery/space"
)

var nan, inf = math.NaN(), math.Inf(1)

func v(x, y float64) space.Vec { return space.Vec{X: x, Y: y} }

func near(a, b space.Vec) bool { return a.Sub(b).Len() < 1e-4 }

func TestLimitCutsOnlyWhatIsTooLong(t *testing.T) {
	for _, c := range []struct {
		in     space.Vec
		length float64
		want   space.Vec
	}{
		{v(0.3, 0.4), 1, v(0.3, 0.4)},
		{v(30, -40), 5, v(3, -4)},
		{v(-1e308, 0), 1, v(-1, 0)},
		{v(0x3p1020, 0x4p1020), 5, v(3, 4)},
		{v(1e200, 0), inf, v(1e200, 0)},
		{v(nan, 1), 1, v(0, 0)},
		{v(inf, 1), inf, v(0, 0)},
		{v(1, 1), -1, v(0, 0)},
		{v(1, 1), nan, v(0, 0)},
	} {
		if got := c.in.Limit(c.length); got != c.want {
			t.Errorf("%v.Limit(%v) = %v, want %v", c.in, c.length, got, c.want)
		}
	}
}

func TestTheShortestVectorStillHasADirection(t *testing.T) {
	if got := v(0, -math.SmallestNonzeroFloat64).Unit(); got != v(0, -1) {
		t.Errorf("got %v", got)
	}
}

func TestTrigonometryAgreesWithMath(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 50_000 {
		scale := math.Pow(10, r.Float64()*9-3)
		x, y := (2*r.Float64()-1)*scale, r.NormFloat64()*10
		for name, diff := range map[string]float64{
			"Sin":   space.Sin(x) - math.Sin(x),
			"Cos":   space.Cos(x) - math.Cos(x),
			"Atan2": space.Atan2(y, x) - math.Atan2(y, x),
		} {
			if !(math.Abs(diff) <= 1e-15) {
				t.Fatalf("%s is off by %g at x = %v, y = %v", name, diff, x, y)
			}
		}
	}
}

func TestTrigonometrySurvivesAnyNumber(t *testing.T) {
	for _, angle := range []float64{1e7, -1e18, math.MaxFloat64} {
		if l := space.Heading(angle).Len(); !(math.Abs(l-1) < 1e-15) {
			t.Errorf("Heading(%g) has length %v", angle, l)
		}
	}
	for i, got := range []float64{space.Sin(nan), space.Cos(-inf), space.Atan2(nan, 1), space.Atan2(0, nan)} {
		if !math.IsNaN(got) {
			t.Errorf("case %d: got %v, want NaN", i, got)
		}
	}
	if zero, up := space.Atan2(0, 0), space.Atan2(inf, 1); zero != 0 || up != math.Pi/2 {
		t.Errorf("got %v and %v, want 0 and π/2", zero, up)
	}
}

func TestBearingAndDistanceLeadFromOnePointToAnother(t *testing.T) {
	from := space.Vec{X: 1, Y: 2}
	for _, to := range []space.Vec{{X: 4, Y: 6}, {X: -2, Y: 6}, {X: 1, Y: -3}, {X: -4, Y: 2}} {
		end := from.Add(space.Heading(from.Bearing(to)).Scale(5))
		if from.Distance(to) != 5 || end.Sub(to).Len() > 1e-14 {
			t.Errorf("%v is %v away, and its bearing leads to %v", to, from.Distance(to), end)
		}
	}
}
