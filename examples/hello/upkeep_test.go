package main

import (
	"bytes"
	"os"
	"testing"

	compiler "github.com/orrery/orrery/internal/game"
	bundler "github.com/orrery/orrery/internal/web"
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
	rules, err := compiler.Compile(game)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(read(t, "web/game.gen.ts"), bundler.Generate(rules.Name, &rules.Manifest)) {
		t.Error("run: go run ./examples/hello gen --out examples/hello/web/game.gen.ts")
	}
}

func TestExampleStaysShort(t *testing.T) {
	for name, most := range map[string]int{"main.go": 100, "web/main.ts": 60} {
		if lines := bytes.Count(read(t, name), []byte("\n")); lines > most {
			t.Errorf("%s has %d lines, and the most is %d", name, lines, most)
		}
	}
}
