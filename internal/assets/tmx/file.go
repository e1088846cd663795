package tmx

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/orrery/orrery/space"
)

// file is one file that is being read. It keeps its first error, after which what its methods
// return is meaningless.
type file struct {
	*loader
	path   string
	source []byte
	layer  *Layer // The layer that is being read, for error messages.
	err    error
}

func (f *file) fail(n *node, format string, args ...any) { f.failAt(n.at, format, args...) }

// failAt records an error at an offset in the file, unless there already is one.
func (f *file) failAt(offset int, format string, args ...any) {
	if f.err != nil {
		return
	}
	before := f.source[:min(offset, len(f.source))]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	place := fmt.Sprintf("%s:%d:%d", f.path, line, column)
	if f.layer != nil {
		place += fmt.Sprintf(": layer %q", f.layer.Path)
	}
	f.err = fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

// countNode counts a new node at a depth against the limits, and reports whether parsing may go on.
func (f *file) countNode(at, depth int) bool {
	f.nodes++
	if f.nodes > maxNodes {
		f.failAt(at, "the map and its files pass the limit of %d elements and values", maxNodes)
	}
	if depth > maxDepth {
		f.failAt(at, "nesting passes the limit of %d levels", maxDepth)
	}
	return f.err == nil
}

// countCopies counts against the limit something that is written once but held many times, and
// reports whether reading may go on.
func (f *file) countCopies(n *node, count int) bool {
	f.copies += count
	if f.copies > maxCopies {
		f.fail(n,
			"what objects and layers inherit passes the limit of %d properties, points and letters",
			maxCopies)
	}
	return f.err == nil
}

func (f *file) parseNumber(n *node, name, text string) float64 {
	x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(math.Abs(x) <= maxNumber) {
		f.fail(n, "%s is %.40q, which is not a number within ±2^53", name, text)
		return 0
	}
	return x
}

func (f *file) parseBool(n *node, name, text string) bool {
	b, err := strconv.ParseBool(strings.TrimSpace(text))
	if err != nil {
		f.fail(n, "%s is %.40q, which is neither true nor false", name, text)
	}
	return b
}

// number returns a field of a node, or otherwise if the node has no such field. The methods vec,
// integer and flag do the same for other types.
func (f *file) number(n *node, name string, otherwise float64) float64 {
	if v := n.get(name); v != nil {
		return f.parseNumber(v, name, v.text)
	}
	return otherwise
}

func (f *file) vec(n *node, x, y string, otherwise space.Vec) space.Vec {
	return space.Vec{X: f.number(n, x, otherwise.X), Y: f.number(n, y, otherwise.Y)}
}

func (f *file) integer(n *node, name string, otherwise int) int {
	x := f.number(n, name, float64(otherwise))
	if x != math.Trunc(x) || math.Abs(x) > math.MaxUint32 {
		f.fail(n.get(name), "%s is %s, which is not a whole number of 32 bits", name, n.str(name))
		return 0
	}
	return int(x)
}

func (f *file) flag(n *node, name string, otherwise bool) bool {
	if v := n.get(name); v != nil {
		return f.parseBool(v, name, v.text)
	}
	return otherwise
}

// choice returns a field that must be one of the known words, or the first of those if it is not
// stated.
func (f *file) choice(n *node, name string, known ...string) string {
	word := n.str(name)
	if slices.Contains(known, word) {
		return word
	}
	if word != "" {
		f.fail(n.get(name), "unknown %s %.40q; it must be one of %s", name, word, strings.Join(known, ", "))
	}
	return known[0]
}
