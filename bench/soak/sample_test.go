package main

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// hour has every column warm up and then stay at 100, with spikes, but for one that changes by a step a sample.
func hour(changing string, step float64) []sample {
	samples := make([]sample, 120)
	for i := range samples {
		samples[i] = sample{}
		for _, c := range columns {
			samples[i][c.key] = float64(min(4*i, 100) + 500*(i%10/9))
			if c.key == changing {
				samples[i][c.key] += step * float64(i)
			}
		}
	}
	return samples
}

func TestGrowthIsFoundAndWarmingUpAndSpikesAreNot(t *testing.T) {
	if err := judge(io.Discard, hour("", 0)); err != nil {
		t.Error(err)
	}
	for _, c := range columns {
		if found := fmt.Sprint(judge(io.Discard, hour(c.key, 0.5))); strings.HasPrefix(found, c.title+" grew") != c.level {
			t.Errorf("with %s growing: %s", c.title, found)
		}
	}
	if judge(io.Discard, make([]sample, 3)) == nil {
		t.Error("samples with nothing in them passed")
	}
}

func TestWhatIsLeftAfterTheCrowdIsFound(t *testing.T) {
	before := sample{"go_goroutines": 20}
	if leftBehind(before, sample{"go_goroutines": 22}) != nil || leftBehind(before, sample{"go_goroutines": 40}) == nil ||
		leftBehind(before, sample{"orrery_worlds": 1}) == nil {
		t.Error("a few more goroutines must pass, and many more or a world must not")
	}
}
