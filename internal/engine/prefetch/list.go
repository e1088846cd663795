// Package prefetch brings memory into the processor's cache before it is needed. Between two ticks, all that belongs to a
// world leaves the cache. Following its pointers then waits for one miss after another, while the same
// lines asked for together cost a tenth of that. Nothing here changes anything but speed.
package prefetch

import "unsafe"

const (
	lineSize = 64
	maxRun   = 2 << 10 // bytes of one piece; the processor sees by itself that a longer one is being read in order
	maxLines = 512     // of a list, which must fit in the cache beside the work

	firstRenewal = 2
	lastRenewal  = 128
)

// List is the memory that a recurring piece of work is likely to touch, which it keeps alive until it is renewed. The
// zero value is empty.
type List struct {
	lines       []unsafe.Pointer // a byte of each, inside its object
	left, every uint8            // uses until the next renewal, and from the last to that
}

// Renew counts a use. Now and then, and more often at first, it empties the list and reports that it is to be filled.
func (l *List) Renew() bool {
	if l.left > 0 {
		l.left--
		return false
	}
	clear(l.lines)
	l.every = max(firstRenewal, 2*min(l.every, lastRenewal/2))
	l.lines, l.left = l.lines[:0], l.every-1
	return true
}

// Bytes adds size bytes of the object at p, unless p is nil or the list is full.
func (l *List) Bytes(p unsafe.Pointer, size uintptr) {
	if p == nil {
		return
	}
	for offset := uintptr(0); offset < min(size, maxRun) && len(l.lines) < maxLines; offset += lineSize - (uintptr(p)+offset)%lineSize {
		l.lines = append(l.lines, unsafe.Add(p, offset))
	}
}

// Add adds the value at p, which may be nil.
func Add[T any](l *List, p *T) { l.Bytes(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

// AddSlice adds a slice's elements.
func AddSlice[T any](l *List, s []T) {
	l.Bytes(unsafe.Pointer(unsafe.SliceData(s)), uintptr(len(s))*unsafe.Sizeof(s[0]))
}

// AddRoom adds a slice's elements, and the room for one more that it has.
func AddRoom[T any](l *List, s []T) { AddSlice(l, s[:min(len(s)+1, cap(s))]) }

// Lister knows which of its memory is likely to be touched.
type Lister interface{ List(l *List) }

// Ask has a value add its memory, if it is a Lister.
func (l *List) Ask(value any) {
	if lister, ok := value.(Lister); ok {
		lister.List(l)
	}
}

// Load reads a byte of each line, so that the processor waits for them all at once. No other goroutine may be writing
// them. The sum only keeps the compiler from dropping the reads.
//
//go:noinline
func (l *List) Load() (sum byte) {
	for _, line := range l.lines {
		sum += *(*byte)(line)
	}
	return sum
}

// Fetch asks for each line without reading it or waiting for it. Unlike Load, it may be used on
// memory that other goroutines write.
func (l *List) Fetch() {
	for _, line := range l.lines {
		fetchRun(line, 1)
	}
}

// Lines returns the list's own memory, for another list or a prefetch.
func (l *List) Lines() []unsafe.Pointer { return l.lines }
