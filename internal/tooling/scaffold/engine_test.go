package scaffold

import (
	"path/filepath"
	"runtime/debug"
	"testing"
)

func TestGameGetsTheEngineThatTheToolCameWith(t *testing.T) {
	checkout, _ := filepath.Abs("../../..")
	inside, outside := filepath.Join(checkout, "examples"), t.TempDir()
	for name, c := range map[string]struct {
		tool   debug.Module
		folder string
		want   Engine
	}{
		"installed":                {debug.Module{Version: "v0.2.0", Sum: "h1:x"}, inside, Engine{Version: "v0.2.0"}},
		"go run in a checkout":     {debug.Module{Version: "(devel)"}, inside, Engine{Checkout: checkout}},
		"built from a release":     {debug.Module{Version: "v0.2.0"}, outside, Engine{Version: "v0.2.0"}},
		"built from a changed one": {debug.Module{Version: "v0.2.0+dirty"}, outside, Engine{Version: "latest"}},
	} {
		if got := Matching(c.tool, c.folder); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
