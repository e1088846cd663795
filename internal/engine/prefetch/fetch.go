package prefetch

import (
	"unsafe"
)

// The functions here give the processor hints. They neither wait nor read, so any memory may be named.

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
		fetchRun(p, min(size, maxRun))
	}
}
