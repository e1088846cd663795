package repository_test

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

// pureFolders hold the code that runs inside a tick.
const pureFolders = "internal/engine space sim motion"

// mayImport gives, for each folder, the folders of this module whose packages it may import. Every folder may also
// import itself and pureFolders. The root package is ".".
var mayImport = map[string]string{
	"internal/engine": "", "space": "", "sim": "", "motion": "",

	"internal/net":     "",
	"internal/storage": "internal/ops/logging",
	"internal/assets":  "sdk/js",
	"internal/ops":     "internal/storage/store",
	"internal/server":  "internal/net internal/storage internal/ops internal/assets",
	"internal/cluster": "internal/net internal/storage internal/ops internal/server",
	"internal/tooling": "internal client sdk/js",

	".":          "internal client",
	"client":     "internal/net",
	"tiled":      "internal/assets/tmx",
	"orrerytest": "internal client",
	"cmd":        "internal/tooling internal/assets",
	"sdk/js":     "",

	// Games use only what users can.
	"examples":                          ". client tiled",
	"bench":                             ". client examples",
	"test/browser":                      ". client tiled",
	"internal/tooling/scaffold/starter": ". client",

	"test/simulation": "",
}

// sourceFile is a Go file of the module that is not a test, for whatever platform.
type sourceFile struct {
	*ast.File
	path string
}

// within reports whether a package's folder is one of some folders, or is below one.
func within(dir, folders string) bool {
	return slices.ContainsFunc(strings.Fields(folders), func(folder string) bool {
		return strings.HasPrefix(dir+"/", folder+"/")
	})
}

// ruleFor returns the nearest folder in mayImport that holds a package.
func ruleFor(dir string) (folder string, found bool) {
	for listed := range mayImport {
		if within(dir, listed) && len(listed) > len(folder) {
			folder = listed
		}
	}
	return folder, folder != ""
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
			files = append(files, sourceFile{file, name})
			return err
		}
		return nil
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("%d files, %v", len(files), err)
	}
	return files
}

func (f sourceFile) pure() bool { return within(path.Dir(f.path), pureFolders) }

func purePackages(t *testing.T) (dirs []string) {
	for _, file := range moduleSources(t) {
		if dir := "./" + path.Dir(file.path); file.pure() && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func TestImportsKeepToTheirFoldersRule(t *testing.T) {
	for _, file := range moduleSources(t) {
		folder, found := ruleFor(path.Dir(file.path))
		if !found {
			t.Errorf("%s is in no folder that mayImport lists", file.path)
			continue
		}
		allowed := strings.Join([]string{folder, pureFolders, mayImport[folder]}, " ")
		for _, spec := range file.Imports {
			dir, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), modulePath)
			imported := path.Join(".", dir)
			if ours && !within(imported, allowed) {
				t.Errorf("%s imports %s, which nothing in %s may", file.path, imported, folder)
			}
		}
	}
}

func TestPureCodeHasNoIOClockOrConcurrency(t *testing.T) {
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
				readsHalt := file.path == "internal/engine/ecs/table.go" || file.path == "internal/engine/ecs/window.go"
				if imported == "sync/atomic" && readsHalt {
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

func TestPureCodeBuildsForWebAssembly(t *testing.T) {
	build := exec.CommandContext(t.Context(), "go", append([]string{"build"}, purePackages(t)...)...)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestPureCodeFusesNoArithmetic(t *testing.T) {
	orrerytest.CheckUnfused(t, purePackages(t)...)
}
