package command

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestVersionNamesTheProgramsAndTheEngines(t *testing.T) {
	own, other := debug.Module{Version: "v2.0.1"}, &debug.Module{Path: "example.com/other", Version: "v9.0.0"}
	for want, info := range map[string]*debug.BuildInfo{
		"tag (devel), built with go1.":                 nil,
		"tag v2.0.1, built with go1.":                  {Main: own},
		"tag v2.0.1, built with orrery v0.3.0, go1.":   {Main: own, Deps: []*debug.Module{other, {Path: Engine, Version: "v0.3.0"}}},
		"tag (devel), built with orrery from ../e, go": {Deps: []*debug.Module{{Path: Engine, Version: "v0.0.0", Replace: &debug.Module{Path: "../e"}}}},
	} {
		if got := version("tag", info); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
