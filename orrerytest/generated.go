package orrerytest

import (
	"bytes"
	"os"
	"testing"

	"github.com/orrery/orrery/internal/assets/codegen"
	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/sim"
)

// CheckGenerated fails the test unless a file, such as web/game.gen.ts, is what the game's gen command would write now.
// The server never reads that file, but editors and tsc do.
func CheckGenerated(t testing.TB, rules sim.Game, file string) {
	t.Helper()
	compiled, err := game.Compile(rules)
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		t.Errorf("%v; write it with the game's command gen --out", err)
		return
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if !bytes.Equal(text, codegen.Generate(compiled.Name, &compiled.Manifest)) {
		t.Errorf("%s is out of date; write it again with the game's command gen --out", file)
	}
}
