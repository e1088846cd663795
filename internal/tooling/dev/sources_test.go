package dev

import (
	"os"
	"path/filepath"
	"testing"
)

func write(t *testing.T, file, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o777))
	must(t, os.WriteFile(file, []byte(text), 0o666))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// project has a game, and beside it a library that the game takes from there. Its path would be a pattern.
func project(t *testing.T) (s sources, at func(string) string) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	at = func(name string) string { return filepath.Join(top, "[old] games", name) }
	for name, text := range map[string]string{
		"game/go.mod":          "module game\ngo 1.26\nrequire example.com/lib v0.0.0\nreplace example.com/lib => ../lib\n",
		"game/main.go":         "package main\nimport (\"embed\"; _ \"example.com/lib\")\n//go:embed all:web *.tmx\nvar web embed.FS\n",
		"game/web/index.html":  "",
		"game/web/game.gen.ts": "",
		"game/hub.tmx":         "",
		"game/.env":            "",
		"lib/go.mod":           "module example.com/lib\n",
		"lib/lib.go":           "package lib\n",
	} {
		write(t, at(name), text)
	}
	s, err = findSources(t.Context(), at("game"), []string{at("game/.env")})
	must(t, err)
	return s, at
}

func TestOnlyWhatMayChangeTheBuildAffectsIt(t *testing.T) {
	s, at := project(t)
	for name, want := range map[string]bool{
		"game/main.go": true, "game/new/new.go": true, "game/go.sum": true, "lib/lib.go": true, "game/.env": true,
		"game/web/art/new.png": true, "game/cave.tmx": true,
		"game/main_test.go": false, "game/data/game/orrery.db-wal": false, "game/README.md": false,
		"game/web/game.gen.ts": false, "game/web/.main.ts.swp": false, "game/web/main.ts~": false,
	} {
		if got := s.affectedBy(at(name)); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestContentHashTellsCodeFromWhatAPageMayShow(t *testing.T) {
	s, at := project(t)
	for name, want := range map[string]struct{ code, assets bool }{
		"game/main.go": {true, false}, "lib/lib.go": {true, false}, "game/web/game.gen.ts": {false, false},
		"game/web/art/new.png": {false, true}, "game/hub.tmx": {false, true}, "game/.env": {false, true},
	} {
		before := s.hash()
		write(t, at(name), "changed")
		if after := s.hash(); (after.code != before.code) != want.code || (after.assets != before.assets) != want.assets {
			t.Errorf("%s: went from %v to %v, want changes in %+v", name, before, after, want)
		}
	}
}

func TestWatcherSeesIntoAFolderThatArrivesFull(t *testing.T) {
	s, at := project(t)
	w, err := newWatcher()
	must(t, err)
	defer w.close()
	must(t, w.follow(s))
	write(t, at("elsewhere/deep/rules.go"), "")
	must(t, os.Rename(at("elsewhere"), at("game/rules")))
	<-w.changed
	write(t, at("game/rules/deep/rules.go"), "changed")
	<-w.changed
}
