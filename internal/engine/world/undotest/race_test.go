//go:build race

package undotest

// The race detector makes a run ten times slower, and has only one goroutine to watch. One seed for each kind of world
// is enough for its checks of pointers.
func init() { *seeds = uint64(len(homes)) }
