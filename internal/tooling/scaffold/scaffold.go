// Package scaffold writes a new game. It copies the folder starter, which is built and tested like
// any other package.
package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/orrery/orrery/internal/tooling/dev"
)

// starterName is the starter's folder, and also the word in its files that is replaced by the new
// game's name.
const starterName = "starter"

// The files are listed one by one, to leave out what running the starter creates.
//
//go:embed starter/*.go starter/web starter/README.md starter/Dockerfile starter/tsconfig.json
//go:embed starter/.gitignore starter/.dockerignore
var starter embed.FS

var namePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,39}$`)

// Game says what to write.
type Game struct {
	Folder string // The folder must be new or empty. Its base name is the game's name.
	Module string // The module's path. The default is example.com/NAME.
	Engine Engine
	// Progress is told of each step that may take a while.
	Progress func(step string)
}

// NameOf returns the name of the game that a folder would hold.
func NameOf(folder string) (string, error) {
	absolute, err := filepath.Abs(folder)
	name := filepath.Base(absolute)
	switch {
	case err != nil:
		return "", err
	case folder == "":
		return "", errors.New("the name is empty; give one, as in my-game")
	case !namePattern.MatchString(name):
		return "", fmt.Errorf("%q cannot be a game's name; use a letter and then up to 39 "+
			"letters, digits, - or _, as in my-game", name)
	case strings.EqualFold(name, "web"), strings.EqualFold(name, "data"), strings.EqualFold(name, "vendor"):
		return "", fmt.Errorf("%q cannot be a game's name, since its program would have the name "+
			"of one of its folders; choose another", name)
	default:
		return name, nil
	}
}

// Write writes the game, fetches what it needs and builds it. If any of that fails, it leaves
// nothing behind.
func (g Game) Write(ctx context.Context) (err error) {
	name, err := NameOf(g.Folder)
	if err != nil {
		return err
	}
	undo, err := prepareFolder(g.Folder)
	if err != nil {
		return err
	}
	defer func() {
		if ctx.Err() != nil && err != nil {
			err = errors.New("interrupted; no game was written")
		}
		if err != nil {
			undo()
		}
	}()
	if err := errors.Join(copyStarter(g.Folder, name), dev.WriteClient(g.Folder)); err != nil {
		return err
	}
	g.Progress("Fetching the engine and what it needs")
	if err := g.Engine.writeModuleFiles(ctx, g.Folder, cmp.Or(g.Module, "example.com/"+name)); err != nil {
		return err
	}
	g.Progress("Building, which takes a minute or so the first time")
	_, err = runGo(ctx, g.Folder, "run", ".", "gen", "--out", filepath.Join("web", dev.TypesFile))
	return err
}

// prepareFolder makes sure that a folder exists and is empty. It returns a function that removes
// all that Write may have created.
func prepareFolder(folder string) (undo func(), err error) {
	entries, err := os.ReadDir(folder)
	switch {
	case len(entries) > 1, len(entries) == 1 && entries[0].Name() != ".git":
		return nil, fmt.Errorf("%s already has files; choose another name, or an empty folder", folder)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w; choose another name", err)
	}
	var made []string // The folders that do not exist yet, the deepest first.
	for dir := filepath.Clean(folder); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
			made = append(made, dir)
		}
	}
	undo = func() {
		ours, _ := starter.ReadDir(starterName)
		names := []string{"go.mod", "go.sum", dev.ClientFolder}
		for _, entry := range ours {
			names = append(names, entry.Name())
		}
		for _, name := range names {
			_ = os.RemoveAll(filepath.Join(folder, name))
		}
		for _, dir := range made {
			_ = os.Remove(dir) // This leaves a folder alone unless it is empty.
		}
	}
	return undo, os.MkdirAll(folder, 0o777)
}

func copyStarter(folder, name string) error {
	return fs.WalkDir(starter, starterName, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		to := filepath.Join(folder, strings.TrimPrefix(path, starterName))
		if entry.IsDir() {
			return os.MkdirAll(to, 0o777)
		}
		text, err := starter.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(to, bytes.ReplaceAll(text, []byte(starterName), []byte(name)), 0o666)
	})
}
