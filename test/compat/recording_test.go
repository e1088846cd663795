package compat_test

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/storage/recording"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/test/compat/testdata/harbour/rules"
)

// A later engine may come to other hashes, so this goes on past a tick that differs.
func TestRecordingIsReadToItsEnd(t *testing.T) {
	eachSet(t, func(t *testing.T, set string) {
		compiled, err := game.Compile(rules.Game)
		must(t, err)
		r, err := recording.NewReplay(compiled, strings.NewReader(read(t, set, "recording.orrec")), func(note string) {
			if strings.Contains(note, "cut short") {
				t.Error(note)
			}
		})
		must(t, err)
		w, last := (*sim.World)(r.World), map[string]rules.Sailor{}
		same(t, "whether it starts from a save", r.Start > 0, true)
		for ; err == nil || errors.Is(err, recording.ErrDiffers); err = r.Step() {
			for _, player := range w.Players() {
				sailor := sim.Col[rules.Sailor](w).Get(player)
				sailor.Worn = 0
				last[sailor.Name] = sailor
			}
		}
		if !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
		same(t, "one who came with a character", last["ann"], rules.Sailor{Name: "ann", Rank: rules.Captain, Title: sim.Some("the wise")})
		same(t, "a newcomer", last["bea"], rules.Sailor{Name: "bea"})
		same(t, "the operator's edit, and the pause", []any{sim.Res[rules.Almanac](w).Year, w.Paused()}, []any{1816, true})
		var samplers []rules.Sampler
		for e := range sim.Join(sim.Col[rules.Sampler](w)) {
			samplers = append(samplers, sim.Col[rules.Sampler](w).Get(e))
		}
		same(t, "the lighthouse", samplers, []rules.Sampler{rules.Sample})
	})
}

func TestReplaySaysThatAnotherBuildMadeTheRecordingAndHowItCameOut(t *testing.T) {
	eachSet(t, func(t *testing.T, set string) {
		summary, said, err := try(t, program(t, "harbour"), "replay", filepath.Join(set, "recording.orrec"))
		wantText(t, said, "it was recorded by another build")
		if err == nil {
			wantText(t, summary, `"port/0" matches its recording`)
		} else {
			wantText(t, said, "differs from the recording in:")
		}
	})
}
