package prefetch

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

func TestLoadReadsOneByteOfEachLineAndNoneOutside(t *testing.T) {
	memory := bytes.Repeat([]byte{1}, 1<<16)
	start := int(-uintptr(unsafe.Pointer(&memory[0])) % lineSize)
	for _, c := range []struct{ from, size, lines int }{{0, 1, 1}, {0, 64, 1}, {63, 1, 1}, {63, 2, 2}, {64, 65, 2}, {0, 1 << 15, maxRun / lineSize}} {
		var l List
		AddSlice(&l, memory[start+c.from:][:c.size])
		if int(l.Load()) != c.lines {
			t.Errorf("%d bytes from %d took %d reads, want %d", c.size, c.from, l.Load(), c.lines)
		}
	}
}

func TestListLeavesOutNothingnessAndStopsWhenFull(t *testing.T) {
	var l List
	Add(&l, (*int)(nil))
	Add(&l, &struct{}{})
	if len(l.lines) != 0 {
		t.Errorf("listed %v", l.lines)
	}
	for range 100 {
		Add(&l, new([4096]byte))
	}
	if len(l.lines) != maxLines {
		t.Errorf("listed %d lines", len(l.lines))
	}
}

func TestListIsRenewedOftenAtFirstAndThenSeldom(t *testing.T) {
	var l List
	var renewals []int
	for use := range 400 {
		Add(&l, &use)
		if l.Renew() && len(l.lines) == 0 {
			renewals = append(renewals, use)
		}
	}
	if want := []int{0, 2, 6, 14, 30, 62, 126, 254, 382}; !slices.Equal(renewals, want) {
		t.Errorf("renewed at %v, want %v", renewals, want)
	}
}

// BenchmarkChain follows 200 pointers through memory that is far larger than the cache.
func BenchmarkChain(b *testing.B) {
	type link struct {
		next *link
		_    [120]byte
	}
	const length = 200
	links := make([]link, 2<<20)
	order := rand.New(rand.NewPCG(1, 2)).Perm(len(links))
	lists := make([]List, len(links)/length-1)
	for i := range len(lists) * length {
		links[order[i]].next = &links[order[i+1]]
		Add(&lists[i/length], &links[order[i]].next)
	}
	for name, prepare := range map[string]func(*List){"plain": func(*List) {}, "Load": func(l *List) { l.Load() }} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i = (i + 1) % len(lists) {
				prepare(&lists[i])
				at := &links[order[i*length]]
				for range length {
					at = at.next
				}
			}
		})
	}
}

func TestRenewalLetsGoOfAll(t *testing.T) {
	var l List
	memory := make([][lineSize]byte, 1024)
	AddSlice(&l, memory[:3])
	AddSlice(&l, memory[4:6])
	lines := l.lines
	if len(lines) != 3+2 {
		t.Errorf("listed %v", lines)
	}
	l.Renew()
	if !slices.Equal(lines, make([]unsafe.Pointer, 5)) {
		t.Errorf("it still holds %v", lines)
	}
}
