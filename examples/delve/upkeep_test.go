package main

import (
	"bytes"
	"os"
	"testing"

	"github.com/orrery/orrery/examples/delve/rules"
	"github.com/orrery/orrery/internal/assets/codegen"
	compiler "github.com/orrery/orrery/internal/engine/game"
)

// This keeps the example in order. The tests to copy are in rules and bot.
func TestGeneratedTypesAreCurrent(t *testing.T) {
	maps, err := rules.LoadMaps(web)
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile(rules.Game(maps))
	if err != nil {
		t.Fatal(err)
	}
	onDisk, err := os.ReadFile("web/game.gen.ts")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(onDisk, codegen.Generate(compiled.Name, &compiled.Manifest)) {
		t.Error("run: go generate ./examples/delve")
	}
}
