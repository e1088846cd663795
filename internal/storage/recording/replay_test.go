package recording

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/space"
)

var giftCommand = sim.Command[Gift]("gift")

func withTypes(g sim.Game, types ...sim.Type) sim.Game {
	g.Types = append(g.Types, types...)
	return g
}

func TestRecordingCutAtAnyBytePlaysUpToTheCut(t *testing.T) {
	compiled, data := compile(t, bank()), sample(t)
	headerSize, reached := len(joined(split(t, data)[0])), uint64(0)
	for size := range data {
		last, notes, err := play(compiled, data[:size])
		if size < headerSize {
			wantText(t, err, "cut short before its first tick")
			continue
		}
		wantText(t, notes, "cut short")
		if err != nil || last < reached {
			t.Fatalf("%d bytes played to tick %d, and fewer to tick %d: %v", size, last, reached, err)
		}
		reached = last
		if _, _, err := play(compiled, append(data[:size:size], make([]byte, 4096)...)); err != nil {
			t.Fatalf("%d bytes and then zeros: %v", size, err)
		}
	}
	if reached != 4 {
		t.Errorf("got no further than tick %d", reached)
	}
}

func TestAnyChangedByteIsRefused(t *testing.T) {
	compiled, data := compile(t, bank()), sample(t)
	for i := len(firstLine()); i < len(data); i++ {
		data[i] ^= 0x40
		_, _, err := play(compiled, data)
		wantText(t, err, "it is damaged: the record at byte")
		data[i] ^= 0x40
	}
}

func TestWhatCannotBePlayedIsRefusedByName(t *testing.T) {
	data, other, moved := sample(t), bank(), bank()
	other.Name, moved.Worlds[0].Name = "shop", "vault"
	records := split(t, data)
	for want, c := range map[string]struct {
		game sim.Game
		data []byte
	}{
		"not a recording":                       {bank(), bytes.Repeat([]byte("SQLite"), 20_000)},
		"in format 3, and this build reads":     {bank(), bytes.Replace(data, []byte(" 2\n"), []byte(" 3\n"), 1)},
		`of the game "bank", and this is "shop`: {other, data},
		`no kind of world named "hall"`:         {moved, data},
		"out of place":                          {bank(), joined(slices.Delete(records, 2, 3)...)},
	} {
		_, _, err := play(compile(t, c.game), c.data)
		wantText(t, err, want)
	}
}

func TestFalseLengthAllocatesLittle(t *testing.T) {
	for want, c := range map[string]struct{ claimed, there int }{"cut short": {256 << 20, 0}, "longer than a whole": {256<<20 + 1, 4 << 20}} {
		head := binary.LittleEndian.AppendUint32([]byte{headerRecord}, uint32(c.claimed))
		compiled, data := compile(t, bank()), append(appendChecksum(append(firstLine(), head...), head), make([]byte, c.there)...)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := play(compiled, data)
		runtime.ReadMemStats(&after)
		wantText(t, err, want)
		if after.TotalAlloc-before.TotalAlloc > 1<<20 {
			t.Errorf("allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestLaterBuildMatchesTypesByName(t *testing.T) {
	later := bank()
	later.Types = append([]sim.Type{giftCommand, sim.Component[Gift]("parcel")}, later.Types...)
	last, notes, err := play(compile(t, later), sample(t))
	wantText(t, notes, `not checked`, `["component parcel"]`)
	if last != 4 || err != nil {
		t.Errorf("played to tick %d: %v", last, err)
	}
}

func TestTypeWithANewFieldIsLeftUncheckedAndSaysSo(t *testing.T) {
	type WiderLean struct{ By, Extra int32 }
	later := bank()
	later.Types[1] = sim.Input[WiderLean]("lean")
	_, notes, err := play(compile(t, later), sample(t))
	must(t, err)
	wantText(t, notes, `not checked`, `["input lean"]`)
}

func TestAnotherMapIsMentioned(t *testing.T) {
	later := bank()
	walls, err := space.NewMap(space.Rect(0, 0, 1, 1))
	must(t, err)
	later.Worlds[0].Map = walls
	_, notes, err := play(compile(t, later), sample(t))
	must(t, err)
	wantText(t, notes, "another map")
}

func TestMapHashFollowsTheWalls(t *testing.T) {
	a, b, c := space.Vec{}, space.Vec{X: 9}, space.Vec{Y: 9}
	seen := map[uint64]bool{0: true}
	for i, wall := range []space.Wall{space.Circle(a, 1), space.Circle(a, 2), space.Circle(b, 1), space.Polygon(a, b, c), space.Polyline(a, b, c, a)} {
		first, err := space.NewMap(wall)
		must(t, err)
		second, err := space.NewMap(wall)
		must(t, err)
		if seen[first.Hash()] || first.Hash() != second.Hash() {
			t.Errorf("wall %d has the hashes %x and %x", i, first.Hash(), second.Hash())
		}
		seen[first.Hash()] = true
	}
}

// FuzzRecord seals what it is given, since a changed file would get no further than its checksums.
func FuzzRecord(f *testing.F) {
	compiled, records := compile(f, bank()), split(f, sample(f))
	for i, r := range records {
		f.Add(uint(i), r.sort, r.body)
	}
	f.Fuzz(func(t *testing.T, at uint, sort byte, body []byte) {
		changed := slices.Clone(records)
		changed[at%uint(len(changed))] = rawRecord{sort, body}
		_, notes, _ := play(compiled, joined(changed...))
		if strings.Contains(notes, "\x1b") {
			t.Errorf("the file's text reached the terminal: %q", notes)
		}
		_, _, _ = play(compiled, body)
	})
}
