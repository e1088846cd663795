package compat_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orrery/orrery"
)

const (
	fixtures = "testdata/fixtures"
	sumsFile = "SHA256SUMS"
	harbour  = "testdata/harbour"
	// harbourSum is that of the frozen game's files. A change that needs them edited needs an upgrade step.
	harbourSum = "50d8e82c3adef76192e7c42947b97d08f5cdd1a19bc8a235695d2242eadc554a"
)

// eachSet runs a test on each version's fixtures.
func eachSet(t *testing.T, test func(t *testing.T, set string)) {
	sets, err := os.ReadDir(fixtures)
	if err != nil || len(sets) == 0 || sets[0].Name() != "v1" {
		t.Fatalf("the first fixtures are gone: %v", err)
	}
	for _, set := range sets {
		t.Run(set.Name(), func(t *testing.T) { test(t, filepath.Join(fixtures, set.Name())) })
	}
}

func readJSON[T any](t *testing.T, path ...string) (value T) {
	must(t, json.Unmarshal([]byte(read(t, path...)), &value))
	return value
}

// sums is what sha256sum would print for a folder's files.
func sums(t *testing.T, folder string) string {
	var text strings.Builder
	must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != sumsFile && entry.Name()[0] != '.' {
			fmt.Fprintf(&text, "%x  %s\n", sha256.Sum256([]byte(read(t, folder, name))), name)
		}
		return err
	}))
	return text.String()
}

func TestFixturesAreAsTheyWereMade(t *testing.T) {
	eachSet(t, func(t *testing.T, set string) {
		if changed := without(strings.Split(read(t, set, sumsFile), "\n"), strings.Split(sums(t, set), "\n")); len(changed) > 0 {
			t.Errorf("Fixtures stand for what users have stored, which nobody can edit. Put back, in %s:\n%s", set, strings.Join(changed, "\n"))
		}
	})
}

func TestFrozenGameIsUnchanged(t *testing.T) {
	if sum := fmt.Sprintf("%x", sha256.Sum256([]byte(sums(t, harbour)))); sum != harbourSum {
		t.Errorf("test/compat/%s stands for other people's games, so edit it only by an upgrade step in CHANGELOG.md. Its sum is now %s.", harbour, sum)
	}
}

func TestFrozenGamePassesItsOwnTests(t *testing.T) {
	wantText(t, run(t, "go", "test", "./"+harbour+"/rules"), "ok")
}

func TestFrozenGamesPageStillTypeChecks(t *testing.T) {
	tsc(t, "-p", harbour)
	t.Run("with the types that gen writes now", func(t *testing.T) {
		folder := t.TempDir()
		must(t, os.CopyFS(folder, os.DirFS(harbour+"/web")))
		run(t, program(t, "harbour"), "gen", "--out", filepath.Join(folder, "game.gen.ts"))
		settings, err := filepath.Abs(root + "/tsconfig.json")
		must(t, err)
		writeJSON(t, filepath.Join(folder, "tsconfig.json"), map[string]any{"extends": settings, "include": []string{"."}})
		tsc(t, "-p", folder)
	})
}

func TestFrozenGamesPageIsBundledAndServed(t *testing.T) {
	s := serve(t, orrery.Options{Data: t.TempDir(), Web: os.DirFS(harbour + "/web")})
	wantText(t, s.ask(http.MethodGet, "/", "").Body.String(), "<title>Harbour</title>")
	wantText(t, s.ask(http.MethodGet, "/main.ts", "").Body.String(), "has gone", "castOff")
}
