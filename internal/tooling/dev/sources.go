package dev

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// sources are the files that a build depends on and that can be edited: those of the game's module,
// and of modules that it takes from local folders.
type sources struct {
	root    string   // The folder of the game's module. A new package may appear anywhere in it.
	folders []string // The folders of the packages and modules.
	code    []string // The source files.
	assets  []string // Glob patterns of embedded and watched files and folders.
	types   []string // The TypesFiles among the assets of the game's module.
}

// contentHash has hashes of the contents of sources.
type contentHash struct{ code, assets uint64 }

// listedPackage is a package as "go list -json" describes it.
type listedPackage struct {
	Dir, Name                                  string
	GoFiles, InvalidGoFiles                    []string
	CgoFiles, CFiles, CXXFiles, HFiles, SFiles []string
	EmbedPatterns, EmbedFiles                  []string
	Module                                     *struct {
		Main       bool
		Dir, GoMod string
		Replace    *struct{ Version string }
	}
}

// listPackages returns all that the package in a folder imports, followed by that package. It
// ignores errors in the packages, which the compiler will report.
func listPackages(ctx context.Context, folder string) (packages []listedPackage, err error) {
	var output bytes.Buffer
	list := Go(ctx, folder, "list", "-e", "-deps",
		"-json=Dir,Name,GoFiles,InvalidGoFiles,CgoFiles,CFiles,CXXFiles,HFiles,SFiles,"+
			"EmbedPatterns,EmbedFiles,Module")
	list.Stderr = &output
	answer, err := list.Output()
	if err != nil || len(answer) == 0 {
		return nil, Failure(errors.Join(err, errors.New("go list found no package")), output.String())
	}
	decoder := json.NewDecoder(bytes.NewReader(answer))
	for decoder.More() {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	return packages, nil
}

func findSources(ctx context.Context, folder string, more []string) (sources, error) {
	packages, err := listPackages(ctx, folder)
	if err != nil {
		return sources{}, err
	}
	s := sources{root: folder}
	if game := packages[len(packages)-1].Module; game != nil {
		s.root = game.Dir
	}
	for _, path := range more {
		s.folders = append(s.folders, filepath.Dir(path))
		s.assets = append(s.assets, escapeGlob(path))
	}
	for _, p := range packages {
		if p.isEditable() {
			s.add(p)
		}
	}
	for _, list := range []*[]string{&s.folders, &s.code, &s.assets} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return s, nil
}

// isEditable reports whether a package is in the game's module, or in one that is replaced by a
// local folder.
func (p listedPackage) isEditable() bool {
	m := p.Module
	return m != nil && (m.Main || m.Replace != nil && m.Replace.Version == "")
}

func (s *sources) add(p listedPackage) {
	s.folders = append(s.folders, p.Dir, p.Module.Dir)
	// The go.mod counts as an asset, because another version of the engine brings another browser
	// client.
	s.assets = append(s.assets, escapeGlob(p.Module.GoMod))
	names := slices.Concat(p.GoFiles, p.InvalidGoFiles, p.CgoFiles, p.CFiles, p.CXXFiles, p.HFiles,
		p.SFiles)
	for _, name := range names {
		s.code = append(s.code, filepath.Join(p.Dir, name))
	}
	for _, pattern := range p.EmbedPatterns {
		s.assets = append(s.assets, filepath.Join(escapeGlob(p.Dir), strings.TrimPrefix(pattern, "all:")))
	}
	for _, name := range p.EmbedFiles {
		file := filepath.Join(p.Dir, name)
		s.folders = append(s.folders, filepath.Dir(file))
		if p.Module.Dir == s.root && filepath.Base(name) == TypesFile {
			s.types = append(s.types, file)
		}
	}
}

// escapeGlob returns the glob pattern that matches a path and nothing else.
var escapeGlob = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace

// ignored reports whether a path is an editor's own file, something that dev itself writes, or a
// folder too large to watch.
func ignored(path string) bool {
	name := filepath.Base(path)
	isEditorFile := strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~")
	return isEditorFile || name == TypesFile || name == "node_modules"
}

// affectedBy reports whether a change to a file may change the build. It must be false for the
// files that the game saves.
func (s sources) affectedBy(path string) bool {
	name := filepath.Base(path)
	switch {
	case slices.Contains(s.assets, escapeGlob(path)):
		// A file that is named in full counts even if it is hidden, like .env.
		return true
	case ignored(path), strings.HasSuffix(name, "_test.go"):
		return false
	case strings.HasSuffix(name, ".go"), name == "go.mod", name == "go.sum", name == "go.work":
		return true
	case slices.Contains(s.code, path), slices.Contains(s.folders, path):
		return true
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		for _, pattern := range s.assets {
			if matched, _ := filepath.Match(pattern, path); matched {
				return true
			}
		}
	}
	return false
}

// walkAssets visits each file and folder of the assets, in a fixed order.
func (s sources) walkAssets(visit func(path string, isFolder bool)) {
	for _, pattern := range s.assets {
		matches, _ := filepath.Glob(pattern)
		for _, top := range matches {
			walk(top, visit)
		}
	}
}

// walk visits the files and folders under top. It skips those that are ignored, and those that were
// deleted after being listed.
func walk(top string, visit func(path string, isFolder bool)) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case path == top || !ignored(path):
			visit(path, entry.IsDir())
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
}

func (s sources) hash() contentHash {
	code, assets := xxh3.New(), xxh3.New()
	add := func(sum *xxh3.Hasher, path string) {
		if file, err := os.Open(path); err == nil {
			_, _ = sum.WriteString(path)
			_, _ = io.Copy(sum, file)
			_ = file.Close()
		}
	}
	for _, path := range s.code {
		add(code, path)
	}
	s.walkAssets(func(path string, isFolder bool) {
		if !isFolder {
			add(assets, path)
		}
	})
	return contentHash{code.Sum64(), assets.Sum64()}
}
