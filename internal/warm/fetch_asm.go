//go:build amd64 || arm64

package warm

// fetch prefetches every line of count runs.
//
//go:noescape
func fetch(runs *run, count int)
