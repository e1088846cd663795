// Package warm asks the processor for memory before it is needed. Between two ticks, all that belongs to a world or a
// client leaves the cache. Following its pointers then waits for one miss after another, while the same lines asked
// for together cost a tenth of that.
//
// A hint changes nothing but speed. Its address may be stale, and keeps nothing alive.
package warm

import "unsafe"

const (
	lineSize = 64
	maxRun   = 32  // lines of one piece; the processor sees by itself that a longer one is being read in order
	maxLines = 512 // of one list, which must fit in the cache beside the work

	firstRenewal = 2
	lastRenewal  = 128
)

// List is the memory that a recurring piece of work is likely to touch. The zero value is empty.
type List struct {
	runs        []run
	lines       uint16
	left, every uint8 // uses until the next renewal, and from the last to that
}

// run is the address of a line, with a count of lines in its low bits.
type run uintptr

func runOf(p unsafe.Pointer, size uintptr) run {
	offset := uintptr(p) % lineSize
	return run(uintptr(p) - offset + min((offset+size+lineSize-1)/lineSize, maxRun))
}

// Renew counts a use. Now and then, and more often at first, it empties the list and reports that it is to be filled.
func (l *List) Renew() bool {
	if l.left > 0 {
		l.left--
		return false
	}
	l.every = max(firstRenewal, 2*min(l.every, lastRenewal/2))
	l.runs, l.lines, l.left = l.runs[:0], 0, l.every-1
	return true
}

// Bytes adds size bytes at p, unless p is nil or the list is full.
func (l *List) Bytes(p unsafe.Pointer, size uintptr) {
	if p != nil && size > 0 && l.lines < maxLines {
		r := runOf(p, size)
		l.runs, l.lines = append(l.runs, r), l.lines+uint16(r%lineSize)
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

// AddList adds another list itself, and not what that lists.
func (l *List) AddList(other *List) { AddSlice(l, other.runs) }

// Lister knows which of its memory is likely to be touched.
type Lister interface{ List(l *List) }

// Ask has a value add its memory, if it is a Lister.
func (l *List) Ask(value any) {
	if lister, ok := value.(Lister); ok {
		lister.List(l)
	}
}

// Fetch asks for all that is listed.
func (l *List) Fetch() { fetch(unsafe.SliceData(l.runs), len(l.runs)) }

// FetchItself asks for the list, some time before Fetch.
func (l *List) FetchItself() { FetchSlice(l.runs) }

// Fetch asks for the value at p, which may be nil.
func Fetch[T any](p *T) { fetchBytes(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

// FetchAs asks for the W that the value at p is likely to be the start of.
func FetchAs[W, T any](p *T) { fetchBytes(unsafe.Pointer(p), unsafe.Sizeof(*new(W))) }

// FetchSlice asks for a slice's elements.
func FetchSlice[T any](s []T) {
	fetchBytes(unsafe.Pointer(unsafe.SliceData(s)), uintptr(len(s))*unsafe.Sizeof(s[0]))
}

// FetchString asks for a string's bytes.
func FetchString(s string) { fetchBytes(unsafe.Pointer(unsafe.StringData(s)), uintptr(len(s))) }

func fetchBytes(p unsafe.Pointer, size uintptr) {
	if p != nil && size > 0 {
		r := runOf(p, size)
		fetch(&r, 1)
	}
}
