package dev

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/orrery/orrery/sdk/js"
)

// These files are only for editors and tsc. A server bundles its page with its own copies.
const (
	// TypesFile holds a game's types.
	TypesFile = "game.gen.ts"
	// ClientFolder holds the client's sources, if the game's tsconfig.json looks for them there.
	ClientFolder = ".orrery"
)

// WriteClient puts the client's sources in a game's ClientFolder.
func WriteClient(folder string) error {
	return fs.WalkDir(js.Sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		to := filepath.Join(folder, ClientFolder, name)
		if entry.IsDir() {
			return os.MkdirAll(to, 0o777)
		}
		text, err := js.Sources.ReadFile(name)
		return errors.Join(err, writeIfChanged(to, text))
	})
}

// refreshTypes copies the generated types over each TypesFile that the game embeds, and returns
// their text. It also refreshes the ClientFolder, if the game uses one.
func refreshTypes(folder string, s sources, generated string) (types []byte, err error) {
	types, err = os.ReadFile(generated)
	if err != nil {
		return nil, err
	}
	for _, file := range s.types {
		err = errors.Join(err, writeIfChanged(file, types))
	}
	config, _ := os.ReadFile(filepath.Join(folder, "tsconfig.json"))
	if bytes.Contains(config, []byte(ClientFolder+"/")) {
		err = errors.Join(err, WriteClient(folder))
	}
	return types, err
}

func writeIfChanged(file string, text []byte) error {
	if old, err := os.ReadFile(file); err == nil && bytes.Equal(old, text) {
		return nil
	}
	return os.WriteFile(file, text, 0o666)
}
