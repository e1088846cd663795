// Package scaffold writes a new game. Its model is the folder starter, which is built and tested like any package.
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

// model is the starter's folder, and the word in it that stands for the new game's name.
const model = "starter"

// The files are named, so that what running the starter leaves behind stays out.
//
//go:embed starter/*.go starter/web starter/README.md starter/Dockerfile starter/tsconfig.json
//go:embed starter/.gitignore starter/.dockerignore
var starter embed.FS

var namePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,39}$`)

// Game says what to write.
type Game struct {
	Folder string // new or empty; its last part is the game's name
	Module string // the default is example.com/NAME
	Engine Engine
	// Progress is told of each step that may take a while.
	Progress func(step string)
}

// NameOf returns the name of the game that a folder would hold.
func NameOf(folder string) (string, error) {
	absolute, err := filepath.Abs(folder)
	switch name := filepath.Base(absolute); {
	case err != nil:
		return "", err
	case folder == "":
		return "", errors.New("the name is empty; give one, as in my-game")
	case !namePattern.MatchString(name):
		return "", fmt.Errorf("%q cannot be a game's name; use a letter and then up to 39 letters, digits, - or _, as in my-game", name)
	case strings.EqualFold(name, "web"), strings.EqualFold(name, "data"), strings.EqualFold(name, "vendor"):
		return "", fmt.Errorf("%q cannot be a game's name, since its program would have the name of one of its folders; choose another", name)
	default:
		return name, nil
	}
}

// Write writes the game, fetches what it needs and builds it. If any of that fails, it leaves nothing behind.
func (g Game) Write(ctx context.Context) (err error) {
	name, err := NameOf(g.Folder)
	if err != nil {
		return err
	}
	undo, err := claim(g.Folder)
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
	if err := g.Engine.require(ctx, g.Folder, cmp.Or(g.Module, "example.com/"+name)); err != nil {
		return err
	}
	g.Progress("Building, which takes a minute or so the first time")
	_, err = runGo(ctx, g.Folder, "run", ".", "gen", "--out", filepath.Join("web", dev.TypesFile))
	return err
}

// claim makes sure of an empty folder, and returns how to put things back.
func claim(folder string) (undo func(), err error) {
	switch entries, err := os.ReadDir(folder); {
	case len(entries) > 1, len(entries) == 1 && entries[0].Name() != ".git":
		return nil, fmt.Errorf("%s already has files; choose another name, or an empty folder", folder)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w; choose another name", err)
	}
	var made []string // deepest first
	for dir := filepath.Clean(folder); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
			made = append(made, dir)
		}
	}
	return func() {
		ours, _ := starter.ReadDir(model)
		names := []string{"go.mod", "go.sum", dev.ClientFolder}
		for _, entry := range ours {
			names = append(names, entry.Name())
		}
		for _, name := range names {
			_ = os.RemoveAll(filepath.Join(folder, name))
		}
		for _, dir := range made {
			_ = os.Remove(dir) // which spares one that has anything in it
		}
	}, os.MkdirAll(folder, 0o777)
}

func copyStarter(folder, name string) error {
	return fs.WalkDir(starter, model, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		to := filepath.Join(folder, strings.TrimPrefix(path, model))
		if entry.IsDir() {
			return os.MkdirAll(to, 0o777)
		}
		text, err := starter.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(to, bytes.ReplaceAll(text, []byte(model), []byte(name)), 0o666)
	})
}
