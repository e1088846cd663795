//go:build amd64 || arm64

package prefetch

import "unsafe"

// fetchRun prefetches every line of size bytes, which is at least one.
//
//go:noescape
func fetchRun(p unsafe.Pointer, size uintptr)
