package schema

// Coding says how changes to a leaf are sent.
type Coding uint8

// The codings, as docs/reference/protocol.md describes them.
const (
	AsFlag Coding = iota
	AsNumber
	AsTrack
	AsBytes
)

// Leaf is a part of a component that changes on its own.
type Leaf struct {
	Coding Coding
	Type   *Type
	Offset uintptr
}

// Leaves flattens a type's structs and arrays into their leaves, in order.
func (t *Type) Leaves() []Leaf { return t.appendLeaves(nil, 0) }

func (t *Type) appendLeaves(leaves []Leaf, offset uintptr) []Leaf {
	coding := AsBytes
	switch t.Kind {
	case Struct:
		for _, f := range t.Fields {
			leaves = f.Type.appendLeaves(leaves, offset+f.Offset)
		}
		return leaves
	case Array:
		for i := range t.Length {
			leaves = t.Elem.appendLeaves(leaves, offset+uintptr(i)*t.Elem.size)
		}
		return leaves
	case Bool:
		coding = AsFlag
	case Int, Enum, Entity, Time, Fixed:
		coding = AsNumber
		if t.Smooth {
			coding = AsTrack
		}
	}
	return append(leaves, Leaf{coding, t, offset})
}

// Usable reports whether Leaves is safe to call on a type that came from JSON.
func (t *Type) Usable() bool { return t.countLeaves() <= maxLeaves }

// countLeaves counts an empty struct inside another type as one, and a broken type as too many.
func (t *Type) countLeaves() int {
	const tooMany = 1 << 30
	switch {
	case t == nil || t.Length < 0 || t.Length > tooMany:
		return tooMany
	case t.Kind == Array:
		return int(min(int64(max(t.Length, 1))*int64(t.Elem.countLeaves()), tooMany))
	case t.Kind == Struct:
		n := 0
		for _, f := range t.Fields {
			n = int(min(int64(n)+int64(f.Type.countLeaves()), tooMany))
		}
		return max(n, 1)
	}
	return 1
}
