package clockwork

import _ "embed"

//go:embed runtime.go.txt
var runtimeFile string

// Patch replaces a text wherever it is in some files.
type Patch struct {
	Files    string // a pattern, as for filepath.Glob
	Old, New string
}

// goPatches are made under Go's src. None moves a line or changes what a package exports, so that most of what the
// build cache has can still be used.
var goPatches = []Patch{
	// Chance comes from the seed.
	{"runtime/rand.go", "globalRand.state.Init(*seed)", "globalRand.state.Init([32]byte{})"},
	{"runtime/rand.go", "func rand() uint64 {", "func rand() uint64 { if getg() == getg().m.curg { return clockworkRand() };"},
	{"runtime/select.go", "cheaprandn(uint32(norder + 1))", "clockworkRand() % uint64(norder+1)"},
	{"runtime/time.go", "t.rand = cheaprand()", "t.rand = uint32(clockworkRand())"},

	// Addresses differ from run to run, so all have one hash. A map of them is slow, and cannot hold more than 896.
	{"runtime/alg.go", "useAeshash = true", "useAeshash = false; for i := range hashkey { hashkey[i] = uintptr(bootstrapRand()) }"},
	{"runtime/hash64.go", "func memhash64Fallback(p unsafe.Pointer, seed uintptr) uintptr {", "func memhash64Fallback(p unsafe.Pointer, seed uintptr) uintptr { if spanOf(uintptr(r8(p))) != nil { return seed };"},

	// So does the order of goroutines, and real time has no say in it.
	{"runtime/proc.go", "if randomizeScheduler && next && randn(2) == 0 {", "if clockworkBind != nil {"},
	{"runtime/proc.go", "func runqget(pp *p) (gp *g, inheritTime bool) {", "func runqget(pp *p) (gp *g, inheritTime bool) { clockworkShuffle(pp);"},
	{"runtime/proc.go", "func retake(now int64) uint32 {", "func retake(now int64) uint32 { if true { return 0 };"},
	{"runtime/sema.go", "func internal_sync_nanotime() int64 {", "func internal_sync_nanotime() int64 { if true { return 1 };"},

	// Machines.
	{"runtime/proc.go", "func ready(gp *g, traceskip int, next bool) {", "func ready(gp *g, traceskip int, next bool) { if clockworkHolds(gp) { return };"},
	{"runtime/time.go", "func time_runtimeNow() (sec int64, nsec int32, mono int64) {", "func time_runtimeNow() (sec int64, nsec int32, mono int64) { if true { return clockworkNow() };"},
	{"runtime/time.go", "t := new(timeTimer)", "t := new(timeTimer); arg = clockworkCallback(arg)"},
}
