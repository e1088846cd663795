//go:build amd64 || arm64

package warm

import "unsafe"

// fetchRun prefetches every line of size bytes, which is at least one.
//
//go:noescape
func fetchRun(p unsafe.Pointer, size uintptr)

// fetchEach prefetches the lines that count pointers lead to.
//
//go:noescape
func fetchEach(lines *unsafe.Pointer, count int)
