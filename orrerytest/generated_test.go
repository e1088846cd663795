package orrerytest_test

import (
	"strings"
	"testing"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func TestCheckGeneratedNoticesAStaleOrMissingFile(t *testing.T) {
	for file, want := range map[string]string{"../examples/hello/web/game.gen.ts": "is out of date", "none.ts": "open none.ts"} {
		w := &witness{TB: t}
		orrerytest.CheckGenerated(w, sim.Game{Name: "other", Worlds: []sim.Kind{{Name: "a"}}}, file)
		if !strings.Contains(w.errors, want) {
			t.Errorf("%s: it reported %q", file, w.errors)
		}
	}
}
