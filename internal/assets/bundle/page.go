package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// page is a game's web folder, read into memory.
type page struct {
	root  string            // The folder that holds index.html, for error messages.
	files map[string][]byte // The files by their paths below root.
}

func readPage(files fs.FS) (page, error) {
	root, err := findRoot(files)
	if err != nil {
		return page{}, err
	}
	files, err = fs.Sub(files, root)
	if err != nil {
		return page{}, err
	}
	p := page{root, map[string][]byte{}}
	return p, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case hidden(name) && entry.IsDir():
			return fs.SkipDir
		case hidden(name) || !entry.Type().IsRegular(): // A link could lead out of the folder.
			return nil
		}
		p.files[name], err = fs.ReadFile(files, name)
		return err
	})
}

func hidden(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(base, ".") || base == "node_modules"
}

// findRoot returns the folder that holds index.html. It also looks one folder down, because
// "//go:embed web" keeps the folder's name in every path.
func findRoot(files fs.FS) (string, error) {
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		return "", err
	}
	var roots []string
	for _, entry := range entries {
		if entry.Name() == indexFile {
			return ".", nil
		}
		_, err := fs.Stat(files, path.Join(entry.Name(), indexFile))
		if err == nil && !hidden(entry.Name()) {
			roots = append(roots, entry.Name())
		}
	}
	switch len(roots) {
	case 0:
		return "", errors.New("there is no index.html at the top or one folder down; " +
			"add one, or use fs.Sub to reach it")
	case 1:
		return roots[0], nil
	}
	return "", fmt.Errorf("each of %s has an index.html; use fs.Sub to choose one",
		strings.Join(roots, ", "))
}
