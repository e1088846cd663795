package warm

import (
	"slices"
	"testing"
	"unsafe"
)

func TestRunCoversJustTheLinesOfItsBytes(t *testing.T) {
	memory := make([]byte, 1<<16)
	start := int(-uintptr(unsafe.Pointer(&memory[0])) % lineSize)
	for _, c := range []struct{ from, size, first, lines int }{
		{0, 1, 0, 1}, {0, 64, 0, 1}, {63, 2, 0, 2}, {64, 65, 64, 2}, {70, 1 << 15, 64, maxRun},
	} {
		var l List
		AddSlice(&l, memory[start+c.from:][:c.size])
		if want := run(uintptr(unsafe.Pointer(&memory[start+c.first])) + uintptr(c.lines)); len(l.runs) != 1 || l.runs[0] != want {
			t.Errorf("%d bytes from %d are listed as %x, want %x", c.size, c.from, l.runs, want)
		}
	}
}

func TestListLeavesOutNothingnessAndStopsWhenFull(t *testing.T) {
	var l List
	Add(&l, (*int)(nil))
	Add(&l, &struct{}{})
	if AddRoom(&l, []int(nil)); len(l.runs) != 0 {
		t.Errorf("listed %x", l.runs)
	}
	for range 100 {
		Add(&l, new([4096]byte))
	}
	if l.lines != maxLines {
		t.Errorf("listed %d lines, want %d", l.lines, maxLines)
	}
	l.runs = append(l.runs, lineSize+maxRun, 1<<31+1) // nothing is mapped there
	l.Fetch()
}

func TestListIsRenewedOftenAtFirstAndThenSeldom(t *testing.T) {
	var l List
	var renewals []int
	for use := range 400 {
		if Add(&l, &use); l.Renew() && len(l.runs) == 0 {
			renewals = append(renewals, use)
		}
	}
	if want := []int{0, 2, 6, 14, 30, 62, 126, 254, 382}; !slices.Equal(renewals, want) {
		t.Errorf("renewed at %v, want %v", renewals, want)
	}
}
