package main

import (
	"bytes"
	"os"
	"testing"

	"github.com/orrery/orrery/orrerytest"
)

// These tests keep the example in order. The ones to copy are in main_test.go.

func read(t *testing.T, name string) []byte {
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestGeneratedTypesAreCurrent(t *testing.T) {
	orrerytest.CheckGenerated(t, game, "web/game.gen.ts")
}

func TestExampleStaysShort(t *testing.T) {
	for name, most := range map[string]int{"main.go": 100, "web/main.ts": 60} {
		if lines := bytes.Count(read(t, name), []byte("\n")); lines > most {
			t.Errorf("%s has %d lines, and the most is %d", name, lines, most)
		}
	}
}
