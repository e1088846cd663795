package space

// bounds is an axis-aligned rectangle, including its border.
type bounds struct{ min, max Vec }

// around returns the bounds of two points, widened by a margin.
func around(a, b, margin Vec) bounds {
	if a.X > b.X {
		a.X, b.X = b.X, a.X
	}
	if a.Y > b.Y {
		a.Y, b.Y = b.Y, a.Y
	}
	return bounds{a.Sub(margin), b.Add(margin)}
}

func (b bounds) overlaps(c bounds) bool {
	return b.min.X <= c.max.X && c.min.X <= b.max.X && b.min.Y <= c.max.Y && c.min.Y <= b.max.Y
}

func (b bounds) union(c bounds) bounds {
	return bounds{
		Vec{min(b.min.X, c.min.X), min(b.min.Y, c.min.Y)},
		Vec{max(b.max.X, c.max.X), max(b.max.Y, c.max.Y)},
	}
}
