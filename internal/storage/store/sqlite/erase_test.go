package sqlite

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/internal/storage/store"
)

const population = 2000

// churn saves each character many times at changing sizes, so that SQLite moves them about within the file.
func churn(t *testing.T, s *Store) {
	dice := rand.New(rand.NewPCG(1, 2))
	for version := range int64(8) {
		var change store.Change
		for _, i := range dice.Perm(population) {
			name := fmt.Appendf(nil, "<name %d>", i)
			size := 1 + dice.IntN(40)
			if dice.IntN(20) == 0 {
				size = 1000 // This takes several pages.
			}
			change.Characters = append(change.Characters, store.Character{Player: fmt.Sprint(i), Version: version + 1, Data: bytes.Repeat(name, size)})
		}
		ok(t, s.Commit(t.Context(), change))
	}
}

// eraseEvery erases the players whose numbers are multiples of n.
func eraseEvery(t *testing.T, s *Store, n int) {
	var change store.Change
	for i := 0; i < population; i += n {
		change.Erase = append(change.Erase, fmt.Sprint(i))
	}
	ok(t, s.Commit(t.Context(), change))
}

// wantNames counts the players whose names can be read in the database or its log.
func wantNames(t *testing.T, dir string, want int) {
	t.Helper()
	names := map[string]bool{}
	for _, data := range imageOf(t, dir) {
		for _, name := range regexp.MustCompile(`<name \d+>`).FindAll(data, -1) {
			names[string(name)] = true
		}
	}
	if len(names) != want {
		t.Errorf("%d names can be read, want %d", len(names), want)
	}
}

func TestErasedCharactersAreGoneFromTheFilesOfARunningStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		s := open(t, dir)
		churn(t, s)
		eraseEvery(t, s, 4)
		wantNames(t, dir, population*3/4)

		eraseEvery(t, s, 2) // This one comes too soon for a rewrite of its own.
		time.Sleep(10 * time.Second)
		synctest.Wait()
		wantNames(t, dir, population/2)

		eraseEvery(t, s, 1)
		ok(t, s.Close())
		wantNames(t, dir, 0)
		wantFiles(t, dir, FileName, lockName)
	})
}

func TestErasureDuringAnExportIsFinishedAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		s := open(t, dir)
		churn(t, s)
		ok(t, s.Scan(t.Context(), store.Visitor{Total: func(int64) { eraseEvery(t, s, 2) }}))
		time.Sleep(10 * time.Second)
		synctest.Wait()
		wantNames(t, dir, population/2)
	})
}

func TestErasureThatACrashCutShortIsFinishedAtTheNextStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, crashed := t.TempDir(), t.TempDir()
		s := open(t, dir)
		churn(t, s)
		eraseEvery(t, s, population)
		eraseEvery(t, s, 2)
		ok(t, os.CopyFS(crashed, os.DirFS(dir)))
		open(t, crashed)
		wantNames(t, crashed, population/2)
	})
}
