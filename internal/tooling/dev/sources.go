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

// sources are the files that a build depends on and that can be edited: those of the game's module, and of modules
// that it takes from local folders.
type sources struct {
	root    string   // the game's module, anywhere in which a package may appear
	folders []string // of packages and modules
	code    []string // files
	assets  []string // glob patterns of files and folders
	types   []string // the TypesFiles among the assets of the game's module
}

// stamp sums up the contents of sources.
type stamp struct{ code, assets uint64 }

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

// listPackages returns what the package in a folder imports, and last that package. Errors in them are left for the
// compiler to word.
func listPackages(ctx context.Context, folder string) (packages []listedPackage, err error) {
	var said bytes.Buffer
	list := Go(ctx, folder, "list", "-e", "-deps",
		"-json=Dir,Name,GoFiles,InvalidGoFiles,CgoFiles,CFiles,CXXFiles,HFiles,SFiles,EmbedPatterns,EmbedFiles,Module")
	list.Stderr = &said
	answer, err := list.Output()
	if err != nil || len(answer) == 0 {
		return nil, Failure(errors.Join(err, errors.New("go list found no package")), said.String())
	}
	for decoder := json.NewDecoder(bytes.NewReader(answer)); decoder.More(); {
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
		s.folders, s.assets = append(s.folders, filepath.Dir(path)), append(s.assets, literal(path))
	}
	for _, p := range packages {
		if m := p.Module; m != nil && (m.Main || m.Replace != nil && m.Replace.Version == "") {
			s.add(p)
		}
	}
	for _, list := range []*[]string{&s.folders, &s.code, &s.assets} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return s, nil
}

func (s *sources) add(p listedPackage) {
	s.folders = append(s.folders, p.Dir, p.Module.Dir)
	s.assets = append(s.assets, literal(p.Module.GoMod)) // another version of the engine is another client
	for _, name := range slices.Concat(p.GoFiles, p.InvalidGoFiles, p.CgoFiles, p.CFiles, p.CXXFiles, p.HFiles, p.SFiles) {
		s.code = append(s.code, filepath.Join(p.Dir, name))
	}
	for _, pattern := range p.EmbedPatterns {
		s.assets = append(s.assets, filepath.Join(literal(p.Dir), strings.TrimPrefix(pattern, "all:")))
	}
	for _, name := range p.EmbedFiles {
		file := filepath.Join(p.Dir, name)
		s.folders = append(s.folders, filepath.Dir(file))
		if p.Module.Dir == s.root && filepath.Base(name) == TypesFile {
			s.types = append(s.types, file)
		}
	}
}

// literal returns the pattern that matches a path and nothing else.
var literal = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace

// ignored names are editors' own files, what dev itself writes, and folders too large to follow.
func ignored(path string) bool {
	name := filepath.Base(path)
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || name == TypesFile || name == "node_modules"
}

// concern reports whether a change to a file may change the build. What the game saves must not.
func (s sources) concern(path string) bool {
	switch name := filepath.Base(path); {
	case slices.Contains(s.assets, literal(path)): // named in full, as a .env may be
		return true
	case ignored(path), strings.HasSuffix(name, "_test.go"):
		return false
	case strings.HasSuffix(name, ".go"), name == "go.mod", name == "go.sum", name == "go.work":
		return true
	case slices.Contains(s.code, path), slices.Contains(s.folders, path):
		return true
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if slices.ContainsFunc(s.assets, func(pattern string) bool { matched, _ := filepath.Match(pattern, path); return matched }) {
			return true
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

// walk passes over what is ignored, and what has gone since it was listed.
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

func (s sources) stamp() stamp {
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
	return stamp{code.Sum64(), assets.Sum64()}
}
