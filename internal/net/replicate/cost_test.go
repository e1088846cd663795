package replicate_test

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

const emptyUpdate = 4 // bytes

func TestCrossingABorderSendsOnlyTheNewSectors(t *testing.T) {
	r := newRig(t)
	for i := range 20 * 20 {
		r.Spawn(middleOf(i%20-10, i/20-10))
	}
	// Hidden, so that the player's own record is in their private cell and not in a sector.
	ann := r.join(middleOf(0, 0), sim.Audience{})
	for _, c := range []struct{ x, y, sectors int }{{1, 0, 7}, {1, -1, 7}, {0, 0, 13}, {-1, -1, 13}, {6, 6, 49}} {
		r.Add(ann.self, middleOf(c.x, c.y))
		r.step(1)
		same(t, "sectors sent", ann.rewritten-1, c.sectors)
	}
}

func TestChunkIsCodedOnceForAllWhoShareIt(t *testing.T) {
	r := newRig(t)
	for i := range 12 {
		r.join(middleOf(i%4, i/4))
	}
	sign := r.Spawn(middleOf(1, 1))
	relabel := func() int {
		r.Add(sign, Label{Count: int(r.Tick())})
		r.step(1)
		return r.stream.Coded()
	}
	same(t, "chunks for twelve players", relabel(), 1)
	r.taps[0].stalled, r.taps[7].stalled = true, true
	relabel()
	r.taps[0].stalled, r.taps[7].stalled = false, false
	same(t, "with two of them a frame behind", relabel(), 2)
	same(t, "once they have caught up", relabel(), 1)
}

func TestSteadyMovementAndUnseenWritesCostNoBytes(t *testing.T) {
	r := newRig(t)
	ann := r.join(middleOf(0, 0))
	walker := r.Spawn(sim.Position{X: 1, Y: 99}, motion.Velocity{X: 41.3, Y: -17.77}, Label{Count: 1})
	r.step(2)
	for range 60 {
		r.Add(walker, Label{Count: 1}, Plan{int(r.Tick())})
		r.step(1)
		same(t, "bytes", len(ann.last()), emptyUpdate)
	}
}

func TestEntityThatCrossesBetweenSectorsInViewIsNotSentAgain(t *testing.T) {
	r := newRig(t)
	ann := r.join(middleOf(0, 0))
	r.Spawn(sim.Position{X: 90}, motion.Velocity{X: 90}, Label{Text: string(make([]byte, 200))})
	r.step(4)
	if size := len(ann.last()); ann.rewritten != 2 || size > 12 {
		t.Errorf("the crossing changed %d slots in %d bytes", ann.rewritten, size)
	}
}

func TestCellsGoWithTheirLastRecordAndViewer(t *testing.T) {
	r := newRig(t)
	r.step(1)
	before := r.stream.Cells()
	ann := r.join(middleOf(0, 0), Secret{}, sim.Viewer{Groups: sim.ListOf("red")}, motion.Velocity{X: 3000})
	var made []sim.Entity
	for i := range 40 {
		made = append(made, r.Spawn(middleOf(0, 50)), r.Spawn(middleOf(0, i), motion.Velocity{Y: 900}, sim.Audience{Groups: sim.ListOf("red", "blue")}))
		ann.stalled = i%8 > 3
		r.step(1)
	}
	r.Kick(ann.self, "")
	for _, e := range made {
		r.Destroy(e)
		r.step(1)
	}
	same(t, "cells", r.stream.Cells(), before)
}

// BenchmarkOneChangeInAFullCell times a tick in which one of a cell's entities changes, with its coding for one viewer.
func BenchmarkOneChangeInAFullCell(b *testing.B) {
	for _, count := range []int{100, 1000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			r, viewer := newRig(b), &onlooker{}
			r.stream = replicate.NewStream(r.manifest, r.codec, 7, func(tick.Seat) replicate.Client { return viewer })
			var signs []sim.Entity
			for range count {
				signs = append(signs, r.Spawn(Label{}))
			}
			r.in.Joins = []tick.Join{{Seat: 1, Player: "ann"}}
			r.step(2)
			b.ReportAllocs()
			for b.Loop() {
				sign := signs[int(r.Tick())*7919%count] // This is another entity in each tick.
				r.Add(sign, Label{Count: int(r.Tick())})
				r.step(1)
			}
			same(b, "chunks", r.stream.Coded(), 1)
		})
	}
}
