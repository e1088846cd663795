package tick

import "slices"

// Parts holds a record's components, called parts. It is immutable. Two that are == have the same
// contents, and the zero value is empty.
//
// A small record is packed in one string, which takes one allocation and is not scanned by the
// garbage collector. A large record has a base, which it shares with its earlier states, and packs
// only the parts that have changed lately. So a change costs no more when the record is larger.
type Parts struct {
	packed string // As in a PartsBuffer. A part here overrides the one in the base.
	base   *base
}

// base lists all the parts of a large record, in the manifest's order.
type base struct{ parts []Part }

// Part is one component of a record.
type Part struct {
	Component int
	Values    Values
}

const (
	// A record is large if it has more than maxPackedParts, or takes more than maxPackedSize bytes.
	maxPackedParts = 8
	maxPackedSize  = 256
	// maxCarried is how many unchanged parts a change may pack again, before they move to a new base.
	maxCarried = 3
	// maxSharedSize is the size up to which the parts of a new base share one allocation.
	maxSharedSize = 4096
)

// IsLarge reports whether a record with so many parts, which pack into so many bytes, is large.
func IsLarge(parts, size int) bool { return parts > maxPackedParts || size > maxPackedSize }

func countParts[S ~string | ~[]byte](packed S) (count int) {
	for ; len(packed) > 0; count++ {
		_, _, packed = nextPart(packed)
	}
	return count
}

// Parts returns a copy of the parts in the buffer.
func (p PartsBuffer) Parts() Parts {
	count := countParts(p)
	if !IsLarge(count, len(p)) {
		return Parts{packed: string(p)}
	}
	parts := make([]Part, count)
	if len(p) <= maxSharedSize {
		splitParts(parts, string(p))
	} else {
		splitParts(parts, p)
	}
	return Parts{base: &base{parts}}
}

// splitParts fills parts with those that are packed. It copies their values only out of a buffer.
func splitParts[S ~string | ~[]byte](parts []Part, packed S) {
	for i := range parts {
		var values S
		parts[i].Component, values, packed = nextPart(packed)
		parts[i].Values = Values(values)
	}
}

// Empty reports whether there are no parts.
func (p Parts) Empty() bool { return p == Parts{} }

// Packed returns the memory that is read first when the parts are compared.
func (p Parts) Packed() string { return p.packed }

// Len counts the parts.
func (p Parts) Len() int {
	if p.base != nil {
		return len(p.base.parts)
	}
	return countParts(p.packed)
}

// At returns the part with an index, which must be less than Len.
func (p Parts) At(index int) Part {
	if p.base != nil {
		part := p.base.parts[index]
		if values, found := findPacked(p.packed, part.Component); found {
			part.Values = values
		}
		return part
	}
	component, values, rest := nextPart(p.packed)
	for range index {
		component, values, rest = nextPart(rest)
	}
	return Part{component, Values(values)}
}

// Find returns the values of a component, if it is among the parts.
func (p Parts) Find(component int) (values Values, found bool) {
	values, found = findPacked(p.packed, component)
	if found || p.base == nil {
		return values, found
	}
	index, found := p.base.find(component)
	if !found {
		return "", false
	}
	return p.base.parts[index].Values, true
}

func findPacked(packed string, component int) (values Values, found bool) {
	for packed != "" {
		at, values, rest := nextPart(packed)
		if at == component {
			return Values(values), true
		}
		packed = rest
	}
	return "", false
}

func (b *base) find(component int) (index int, found bool) {
	if b.parts[0].Component == component { // This is usually the position, which changes most.
		return 0, true
	}
	return slices.BinarySearchFunc(b.parts, component, func(part Part, component int) int {
		return part.Component - component
	})
}

// All yields the parts in the manifest's order.
func (p Parts) All(yield func(Part) bool) {
	for c := p.cursor(); c.next(); {
		if !yield(c.Part) {
			return
		}
	}
}

// cursor steps through the parts of a record.
type cursor struct {
	Part
	packed string
	base   []Part
}

func (p Parts) cursor() cursor {
	if p.base == nil {
		return cursor{packed: p.packed}
	}
	return cursor{packed: p.packed, base: p.base.parts}
}

// next moves to the next part, and reports whether there is one.
func (c *cursor) next() bool {
	inBase := len(c.base) > 0
	if inBase {
		c.Part = c.base[0]
		c.base = c.base[1:]
	}
	if c.packed == "" {
		return inBase
	}
	component, values, rest := nextPart(c.packed)
	if !inBase || component == c.Component {
		c.Part = Part{component, Values(values)}
		c.packed = rest
	}
	return true
}

// With returns the record with some of its parts replaced. It uses the buffer's spare capacity as
// scratch space.
func (p Parts) With(changed *PartsBuffer) Parts {
	if len(*changed) == 0 {
		return p
	}
	next := Parts{base: p.base}
	rebase := p.base != nil && p.carried(*changed) > maxCarried
	// moveToBase puts a part in the base, which is copied first because older records share it.
	moveToBase := func(component int, values Values) {
		if next.base == p.base {
			next.base = &base{slices.Clone(p.base.parts)}
		}
		index, _ := next.base.find(component)
		next.base.parts[index].Values = values
	}

	size := len(*changed)
	to := *changed
	for old, fresh := p.packed, *changed; old != "" || len(fresh) > 0; {
		inOld, inFresh := firstComponent(old), firstComponent(fresh)
		if inOld <= inFresh {
			_, values, rest := nextPart(old)
			if inOld < inFresh && rebase {
				moveToBase(inOld, Values(values))
			} else if inOld < inFresh {
				to = append(to, old[:len(old)-len(rest)]...)
			}
			old = rest
			continue
		}
		_, values, rest := nextPart(fresh)
		if p.base != nil && len(values) > maxPackedSize {
			moveToBase(inFresh, Values(values))
		} else {
			to = append(to, fresh[:len(fresh)-len(rest)]...)
		}
		fresh = rest
	}
	*changed = to[:size]
	if p.base == nil {
		return to[size:].Parts()
	}
	next.packed = string(to[size:])
	return next
}

// firstComponent returns the component of the first packed part, or a number beyond all components.
func firstComponent[S ~string | ~[]byte](packed S) int {
	if len(packed) == 0 {
		return 1<<31 - 1
	}
	return int(uint32(readUint64(packed)))
}

// carried counts the packed parts that are not among those that have changed.
func (p Parts) carried(changed PartsBuffer) (count int) {
	for old := p.packed; old != ""; {
		var component int
		component, _, old = nextPart(old)
		for firstComponent(changed) < component {
			_, _, changed = nextPart(changed)
		}
		if firstComponent(changed) != component {
			count++
		}
	}
	return count
}

// Difference is a part whose values differ between two states of a record.
type Difference struct {
	Index, Component int // Index is the part's place in the record.
	Before, After    Values
}

// Differences appends to dst the parts that differ between p and next. It returns false if the two
// do not have the same components.
func (p Parts) Differences(dst []Difference, next Parts) (_ []Difference, sameComponents bool) {
	if p.base == nil && next.base == nil {
		return smallDifferences(dst, p.packed, next.packed)
	}
	if p.base == next.base {
		return p.packedDifferences(dst, next), true
	}
	before, after := p.cursor(), next.cursor()
	for index := 0; before.next(); index++ {
		if !after.next() || before.Component != after.Component {
			return dst, false
		}
		if before.Values != after.Values {
			dst = append(dst, Difference{index, after.Component, before.Values, after.Values})
		}
	}
	return dst, !after.next()
}

// smallDifferences is Differences for two small records, which is by far the most common case.
func smallDifferences(dst []Difference, old, next string) (_ []Difference, sameComponents bool) {
	for index := 0; old != "" && next != ""; index++ {
		component, before, restOfOld := nextPart(old)
		inNext, after, restOfNext := nextPart(next)
		if component != inNext {
			return dst, false
		}
		if before != after {
			dst = append(dst, Difference{index, component, Values(before), Values(after)})
		}
		old, next = restOfOld, restOfNext
		if len(dst) > 0 && old == next { // Usually one part has changed, and it comes first.
			return dst, true
		}
	}
	return dst, old == next
}

// packedDifferences is Differences for two records with the same base.
func (p Parts) packedDifferences(dst []Difference, next Parts) []Difference {
	for old, fresh := p.packed, next.packed; old != "" || fresh != ""; {
		component := min(firstComponent(old), firstComponent(fresh))
		index, _ := p.base.find(component)
		inBase := p.base.parts[index].Values
		var before, after Values
		before, old = takePart(old, component, inBase)
		after, fresh = takePart(fresh, component, inBase)
		if before != after {
			dst = append(dst, Difference{index, component, before, after})
		}
	}
	return dst
}

// takePart splits off the first packed part if it is of a component, and otherwise returns fallback.
func takePart(packed string, component int, fallback Values) (values Values, rest string) {
	if firstComponent(packed) != component {
		return fallback, packed
	}
	_, taken, rest := nextPart(packed)
	return Values(taken), rest
}
