package sqlite

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	ok(t, err)
	return data
}

func filesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	ok(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	if got := filesIn(t, dir); !slices.Equal(got, want) {
		t.Fatalf("the folder holds %q, want %q", got, want)
	}
}

// image is a store's file and log, by name.
type image map[string][]byte

var logName = logPath(FileName)

func imageOf(t *testing.T, dir string) image {
	files := image{}
	for _, name := range []string{FileName, logName} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if !errors.Is(err, os.ErrNotExist) {
			ok(t, err)
		}
		if len(data) > 0 {
			files[name] = data
		}
	}
	return files
}

// folder writes the image to a new folder.
func (files image) folder(t *testing.T) string {
	dir := t.TempDir()
	for name, data := range files {
		ok(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return dir
}
