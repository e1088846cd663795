package orrery_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/orrerytest"
)

const modulePath = "github.com/orrery/orrery"

// mayImport lists, floor by floor from the bottom, the packages of the module that each package may import. The root
// is "orrery", and "internal/" is left out.
var mayImport = []struct {
	floor    string
	packages map[string]string
}{
	{"leaves", map[string]string{"space": "", "warm": "", "ecs": "warm", "schema": "", "tick": "", "match": ""}},
	{"core", map[string]string{
		"sector": "warm space ecs tick",
		"frame":  "warm ecs schema tick",
		"world":  "warm space ecs schema tick match sector frame",
	}},
	{"rules", map[string]string{
		"sim":    "space ecs schema tick sector world",
		"motion": "warm space ecs world sim",
		"game":   "ecs match world sim",
	}},
	{"formats", map[string]string{"wire": "warm schema tick", "save": "schema tick", "store": "", "report": "", "meter": "warm", "sdk/js": ""}},
	{"maps", map[string]string{"tmx": "space", "tiled": "space tmx"}},
	{"jobs", map[string]string{
		"archive":         "schema tick world save store",
		"auth":            "store",
		"console":         "space ecs tick sector world store report meter",
		"telemetry":       "meter",
		"dump":            "space ecs schema tick sector world save store",
		"store/sqlite":    "store",
		"store/postgres":  "store",
		"store/pgtest":    "",
		"store/storetest": "store",
		"bus":             "",
		"cluster":         "store",
		"gate":            "warm schema tick wire",
		"host":            "warm tick world report meter",
		"record":          "space schema tick world save report",
		"replica":         "ecs schema tick wire",
		"replicate":       "warm schema tick wire",
		"transport":       "warm",
		"dial":            "warm",
		"linksim":         "",
		"web":             "schema sdk/js tmx",
	}},
	{"seats", map[string]string{"seat": "warm meter schema tick match world wire auth gate host replicate"}},
	{"clients", map[string]string{"command": "", "client": "warm ecs world sim game wire replica dial", "load": "sim client"}},
	{"wiring", map[string]string{
		"node": "warm bus cluster meter console telemetry web tick world sim wire report store archive auth gate host replicate transport record seat",
		"cli":  "world sim game store store/sqlite store/postgres auth archive dump web console command client load record linksim",
	}},
	{"tools", map[string]string{"bus/natstest": "store/pgtest", "dev": "sdk/js", "scaffold": "command dev"}},
	{"simulation", map[string]string{"simulation": "", "simulation/clockwork": "", "simulation/network": ""}},
	{"face", map[string]string{
		"cmd/orrery": "space tmx dev scaffold command",
		"orrery":     "tick world sim game store store/sqlite store/postgres auth host web command client node cli record",
		"orrerytest": "tick world sim game wire store archive gate host replica replicate client record seat web",
	}},
	{"games", map[string]string{
		"examples/hello":  "space sim motion client orrery",
		"e2e/atlas":       "sim motion tiled orrery",
		"examples/bridge": "sim client orrery",
		"e2e/arena":       "space sim motion client orrery",
		"bench/netcode":   "space sim motion client orrery",
		"bench/soak":      "space sim client examples/delve/rules examples/delve/bot",
		"bench/crowd":     "space sim motion client orrery",
		"bench/compare":   "",

		"examples/delve":       "orrery examples/delve/rules examples/delve/bot",
		"examples/delve/rules": "space sim motion tiled examples/delve/paths",
		"examples/delve/bot":   "space sim motion client examples/delve/rules",
		"examples/delve/paths": "space",
		"examples/delve/art":   "",

		"scaffold/starter": "space sim motion client orrery",
		"examples/stars":   "space sim motion client orrery",
	}},
}

// pureFloors counts the floors that run inside a tick.
const pureFloors = 3

// sourceFile is a Go file of the module that is not a test, for whatever platform.
type sourceFile struct {
	*ast.File
	path, pkg string
	floor     int // -1 if its package is not listed
}

func shortPackageName(dir string) string {
	if dir == "." || dir == "" {
		return "orrery"
	}
	return strings.TrimPrefix(dir, "internal/")
}

func floorOfPackage(pkg string) int {
	for i, floor := range mayImport {
		if _, ok := floor.packages[pkg]; ok {
			return i
		}
	}
	return -1
}

func moduleSources(t *testing.T) (files []sourceFile) {
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir():
			_, err := os.Stat(filepath.Join(name, "go.mod"))
			if base := entry.Name(); err == nil || base == "node_modules" || base == "testdata" || base[0] == '.' {
				return fs.SkipDir
			}
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
			pkg := shortPackageName(path.Dir(name))
			files = append(files, sourceFile{file, name, pkg, floorOfPackage(pkg)})
			return err
		}
		return nil
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("%d files, %v", len(files), err)
	}
	return files
}

func (f sourceFile) pure() bool { return f.floor >= 0 && f.floor < pureFloors }

func purePackages(t *testing.T) (dirs []string) {
	for _, file := range moduleSources(t) {
		if dir := "./" + path.Dir(file.path); file.pure() && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func TestImportsKeepToTheirList(t *testing.T) {
	for _, file := range moduleSources(t) {
		if file.floor < 0 {
			t.Errorf("%s: package %s is not in mayImport; put it on a floor", file.path, file.pkg)
			continue
		}
		for _, spec := range file.Imports {
			dir, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), modulePath)
			imported := shortPackageName(strings.TrimPrefix(dir, "/"))
			if ours && !slices.Contains(strings.Fields(mayImport[file.floor].packages[file.pkg]), imported) {
				t.Errorf("%s imports %s, which is not on its package's list", file.path, imported)
			}
		}
	}
}

func TestImportListRunsDownwardAndKeepsJobsApart(t *testing.T) {
	for i, floor := range mayImport {
		for pkg, allowed := range floor.packages {
			for imported := range strings.FieldsSeq(allowed) {
				if at := floorOfPackage(imported); at < 0 || at > i || at == i && floor.floor == "jobs" {
					t.Errorf("%s may not import %s, which is not below it", pkg, imported)
				}
			}
		}
	}
}

func TestRulesAndBelowHaveNoIOClockOrConcurrency(t *testing.T) {
	packages := strings.Fields("net os sync syscall context log crypto/rand golang.org/x")
	calls := map[string]string{
		"time": "Now Since Until Sleep After AfterFunc Tick NewTicker NewTimer Local LoadLocation",
		"rand": "N Int IntN Int32 Int32N Int64 Int64N Uint UintN Uint32 Uint32N Uint64 Uint64N Float32 Float64 Perm Shuffle",
	}
	for _, file := range moduleSources(t) {
		if !file.pure() {
			continue
		}
		ast.Inspect(file.File, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.ImportSpec:
				imported := strings.Trim(n.Path.Value, `"`)
				// Any goroutine may halt a table, through one flag that the tick only reads.
				if imported == "sync/atomic" && file.path == "internal/ecs/table.go" {
					break
				}
				if n.Name != nil || slices.ContainsFunc(packages, func(p string) bool { return strings.HasPrefix(imported+"/", p+"/") }) {
					t.Errorf("%s imports %s, which is barred or renamed", file.path, imported)
				}
			case *ast.GoStmt, *ast.ChanType, *ast.SelectStmt, *ast.SendStmt:
				t.Errorf("%s has a %T", file.path, n)
			case *ast.SelectorExpr:
				if pkg, ok := n.X.(*ast.Ident); ok && slices.Contains(strings.Fields(calls[pkg.Name]), n.Sel.Name) {
					t.Errorf("%s uses %s.%s", file.path, pkg.Name, n.Sel.Name)
				}
			}
			return true
		})
	}
}

func TestRulesAndBelowBuildForWebAssembly(t *testing.T) {
	build := exec.CommandContext(t.Context(), "go", append([]string{"build"}, purePackages(t)...)...)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestRulesAndBelowFuseNoArithmetic(t *testing.T) {
	orrerytest.CheckUnfused(t, purePackages(t)...)
}
