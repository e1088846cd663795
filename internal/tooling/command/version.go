package command

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// Engine is the path of the engine's module.
const Engine = "github.com/orrery/orrery"

// version is the line that --version prints: the versions that Go stamped into the program.
func version(name string, info *debug.BuildInfo) string {
	own := "(devel)"
	parts := []string{runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	if info == nil {
		info = &debug.BuildInfo{}
	}
	if info.Main.Version != "" {
		own = info.Main.Version
	}
	for _, module := range info.Deps {
		if module.Path != Engine {
			continue
		}
		engine := module.Version
		if module.Replace != nil {
			engine = "from " + module.Replace.Path
		}
		parts = append([]string{"orrery " + engine}, parts...)
	}
	return fmt.Sprintf("%s %s, built with %s", name, own, strings.Join(parts, ", "))
}
