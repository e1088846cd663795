//go:build !race

package deploy_test

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

type listedPackage struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
	Module          struct{ Main bool }
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// Compiling for six platforms takes minutes. Checking types, and of libraries only their declarations, takes seconds
// and finds the same mistakes: a name that one system lacks, or a library that needs cgo. The race detector would make
// it minutes again.
func TestModuleTypeChecksWithoutCgoOnEveryPlatformOfMakeDist(t *testing.T) {
	platforms := strings.Fields(regexp.MustCompile(`(?m)^PLATFORMS \?=(.*)`).FindStringSubmatch(read(t, "../Makefile"))[1])
	files, parsed := token.NewFileSet(), map[string]*ast.File{}
	for _, platform := range platforms {
		system, processor, _ := strings.Cut(platform, "-")
		checked := map[string]*types.Package{"unsafe": types.Unsafe}
		for _, p := range listPackages(t, system, processor) {
			var syntax []*ast.File
			for _, name := range p.GoFiles {
				name = filepath.Join(p.Dir, name)
				if parsed[name] == nil {
					file, err := parser.ParseFile(files, name, read(t, name), parser.SkipObjectResolution)
					if err != nil {
						t.Fatal(err)
					}
					parsed[name] = file
				}
				syntax = append(syntax, parsed[name])
			}
			config := types.Config{
				IgnoreFuncBodies: !p.Module.Main, Sizes: types.SizesFor("gc", processor),
				Error: func(err error) { t.Errorf("%s: %v", platform, err) },
				Importer: importerFunc(func(path string) (*types.Package, error) {
					if vendored, ok := p.ImportMap[path]; ok {
						path = vendored
					}
					return checked[path], nil
				}),
			}
			if p.ImportPath != "unsafe" {
				checked[p.ImportPath], _ = config.Check(p.ImportPath, files, syntax, nil)
			}
		}
	}
}

// listPackages returns the module's packages and all that they import, each after its imports.
func listPackages(t *testing.T, system, processor string) (packages []listedPackage) {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,Module", "./...")
	list.Dir, list.Env, list.Stderr = "..", append(os.Environ(), "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=0"), t.Output()
	answer, err := list.Output()
	for decoder := json.NewDecoder(bytes.NewReader(answer)); err == nil && decoder.More(); {
		packages = append(packages, listedPackage{})
		err = decoder.Decode(&packages[len(packages)-1])
	}
	if err != nil || len(packages) == 0 {
		t.Fatalf("%s/%s: %d packages, %v", system, processor, len(packages), err)
	}
	return packages
}
