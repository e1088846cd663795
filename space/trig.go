package space

import "math"

// A quarter turn in two parts. The first has 33 significant bits, so its product with a count of up
// to 2^20 is exact.
const (
	quarterHigh = 0x1.921fb544p0
	quarterLow  = math.Pi/2 - quarterHigh
)

// Sin returns the sine of an angle. Unlike [math.Sin] it gives the same bits on every processor.
// It is accurate to 1e-15 for angles up to a million, and is NaN for an angle that is not finite.
func Sin(angle float64) float64 { return Heading(angle).Y }

// Cos returns the cosine of an angle, with the guarantees of [Sin].
func Cos(angle float64) float64 { return Heading(angle).X }

// Heading returns the unit vector at an angle from the X axis, turning towards the Y axis.
func Heading(angle float64) Vec {
	if !(math.Abs(angle) <= 1<<20) {
		angle = math.Mod(angle, 2*math.Pi) // This is exact, like % in JavaScript.
		if math.IsNaN(angle) {
			return Vec{angle, angle}
		}
	}
	quarters := math.Floor(float64(angle*(2/math.Pi)) + 0.5)
	x := angle - float64(quarters*quarterHigh) - float64(quarters*quarterLow)

	// Taylor's series, nested. For |x| <= π/4 the terms left out are below the last bit.
	xx := float64(x * x)
	sin := 1.0
	cos := 1.0
	for n := 16.0; n > 0; n -= 2 {
		sin = 1 - float64(sin*xx)/float64(n*(n+1))
		cos = 1 - float64(cos*xx)/float64(n*(n-1))
	}
	sin = float64(sin * x)

	switch int(quarters) & 3 {
	case 0:
		return Vec{cos, sin}
	case 1:
		return Vec{-sin, cos}
	case 2:
		return Vec{-cos, -sin}
	default:
		return Vec{sin, -cos}
	}
}

// Atan2 returns the angle of the vector (x, y), from -π to π. Unlike [math.Atan2] it gives the same
// bits on every processor. It is 0 for the zero vector, and NaN if x or y is NaN or both are
// infinite.
func Atan2(y, x float64) float64 {
	var angle float64
	run, rise := math.Abs(x), math.Abs(y)
	switch {
	case run == 0 && rise == 0:
		return 0
	case rise <= run:
		angle = atan(rise / run)
	default:
		angle = math.Pi/2 - atan(run/rise)
	}
	if x < 0 {
		angle = math.Pi - angle
	}
	if y < 0 {
		return -angle
	}
	return angle
}

// atan takes a slope from 0 to 1. It halves the angle twice, so that a short Taylor series is
// enough.
func atan(slope float64) float64 {
	for range 2 {
		slope /= 1 + math.Sqrt(1+float64(slope*slope))
	}
	square, sum := float64(slope*slope), 0.0
	for n := 23.0; n > 0; n -= 2 {
		sum = 1/n - float64(square*sum)
	}
	return float64(4 * float64(slope*sum))
}
