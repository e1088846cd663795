//go:build !amd64 && !arm64

package warm

import "unsafe"

func fetchRun(unsafe.Pointer, uintptr) {}

func fetchEach(*unsafe.Pointer, int) {}
