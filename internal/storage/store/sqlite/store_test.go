package sqlite

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
	"github.com/orrery/orrery/internal/storage/store/storetest"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(childDir); dir != "" {
		serveUntilKilled(dir)
	}
	installShim()
	goleak.VerifyTestMain(m)
}

var town = tick.WorldID{Kind: "town", Key: "0"}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mentions(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got error %v, want one that mentions %q", err, word)
		}
	}
}

func open(t testing.TB, dir string) *Store { return openWith(t, Open, dir) }

func openWith(t testing.TB, opener func(string) (*Store, error), dir string) *Store {
	t.Helper()
	s, err := opener(dir)
	ok(t, err)
	t.Cleanup(func() {
		if err := s.Close(); !errors.Is(err, store.ErrClosed) {
			ok(t, err)
		}
	})
	return s
}

// save is a world's nth change. Every part of it says n, over several pages, so that half of one shows.
func save(name tick.WorldID, n int64) store.Change {
	stamp := fmt.Appendf(nil, "%08d", n)
	change := store.Change{
		World:      &store.WorldChange{WorldRecord: store.WorldRecord{Name: name, Serial: n, Header: stamp}},
		Characters: []store.Character{{Player: name.String(), Version: n, Data: stamp}},
	}
	for block := range int64(4) {
		change.World.Rows = append(change.World.Rows, store.Row{Block: block, Data: bytes.Repeat(stamp, 600)})
	}
	return change
}

// savedAt returns which save a world is at, having checked that it is there whole. Nothing may be writing.
func savedAt(t *testing.T, s *Store, name tick.WorldID) int64 {
	t.Helper()
	world, rows, err := s.World(t.Context(), name)
	ok(t, err)
	character, err := s.Character(t.Context(), name.String())
	ok(t, err)
	var want []store.Row
	if world.Serial > 0 {
		want = save(name, world.Serial).World.Rows
	}
	if character.Version != world.Serial || !reflect.DeepEqual(rows, want) {
		t.Fatalf("save %d of %s is not whole", world.Serial, name)
	}
	return world.Serial
}

func wantSave(t *testing.T, s *Store, name tick.WorldID, want int64) {
	t.Helper()
	if got := savedAt(t, s, name); got != want {
		t.Fatalf("%s is at save %d, want %d", name, got, want)
	}
}

// bulk is a world's first change, of about so many MB.
func bulk(megabytes int64) store.Change {
	change := &store.WorldChange{WorldRecord: store.WorldRecord{Name: tick.WorldID{Kind: "bulk"}, Serial: 1}}
	data := make([]byte, 1<<20)
	for block := range megabytes {
		change.Rows = append(change.Rows, store.Row{Block: block, Data: data})
	}
	return store.Change{World: change}
}

func TestSuite(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return open(t, t.TempDir()) })
}

func TestOddlyNamedFolderKeepsItsStore(t *testing.T) {
	for _, name := range []string{"a b", "a?mode=memory", "a#b", "100%", "%41", "file:x", "é/deep/er"} {
		t.Chdir(t.TempDir())
		s := open(t, name)
		ok(t, s.Commit(t.Context(), save(town, 1)))
		ok(t, s.Backup(t.Context(), name+".backup"))
		ok(t, s.Close())
		readFile(t, name+".backup")
		readFile(t, filepath.Join(name, FileName))
		wantSave(t, open(t, name), town, 1)
	}
}

func TestOnlyTheOwnerCanReadTheFolder(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no permission bits")
	}
	dir := filepath.Join(t.TempDir(), "data")
	s := open(t, dir)
	ok(t, s.Commit(t.Context(), save(town, 1)))
	ok(t, s.Backup(t.Context(), filepath.Join(dir, "backup")))
	wantFiles(t, dir, "backup", FileName, FileName+"-shm", FileName+"-wal", "orrery.journal", lockName)
	for _, name := range append(filesIn(t, dir), ".") {
		info, err := os.Stat(filepath.Join(dir, name))
		ok(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}

func TestSecondOpenIsRefusedUntilTheFirstCloses(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir)
	_, err := Open(dir)
	mentions(t, err, dir, "stop that one")
	ok(t, first.Commit(t.Context(), save(town, 1)))
	ok(t, first.Close())
	wantFiles(t, dir, FileName, lockName)
	wantSave(t, open(t, dir), town, 1)
}

func TestReadOnlyStoreMakesAndWritesNothing(t *testing.T) {
	dir := t.TempDir()
	for _, dir := range []string{dir, filepath.Join(dir, "absent")} {
		_, err := OpenReadOnly(dir)
		mentions(t, err, "no store in "+dir)
	}
	wantFiles(t, dir)

	writer := open(t, dir)
	reader := openWith(t, OpenReadOnly, dir)
	ok(t, writer.Commit(t.Context(), save(town, 1)))
	mentions(t, reader.Commit(t.Context(), save(town, 2)), "reading only")
	mentions(t, reader.Replace(t.Context(), true, nil), "reading only")
	wantSave(t, reader, town, 1)
}

func TestKnownShapesAndKeyWriteNothing(t *testing.T) {
	dir := t.TempDir()
	for _, opener := range []func(string) (*Store, error){Open, OpenReadOnly} {
		s := openWith(t, opener, dir)
		ok(t, s.AddShapes(t.Context(), []string{"a", "b"}))
		_, err := s.Key(t.Context(), []byte("key"))
		ok(t, err)
	}
}

func TestWorksInABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, t.TempDir())
		ok(t, s.Commit(t.Context(), save(town, 1)))
		synctest.Wait()
		ok(t, s.Backup(t.Context(), filepath.Join(t.TempDir(), "backup")))
		storetest.Contents(t, s)
		wantSave(t, s, town, 1)
	})
}

func TestNoReadWalksATable(t *testing.T) {
	c, err := connect(open(t, t.TempDir()).path, readSettings)
	ok(t, err)
	defer c.close()
	for _, query := range []string{selectHomes, sqlstore.SelectWorld, sqlstore.SelectPostPage} {
		steps, err := sqlstore.All(c, func(s *string) []any { return []any{new(int), new(int), new(int), s} },
			"EXPLAIN QUERY PLAN "+query, "", "", "[]", 0, 0)
		ok(t, err)
		plan := strings.ReplaceAll(strings.Join(steps, "\n"), "SCAN json_each", "")
		if strings.Contains(plan, "SCAN") || strings.Contains(plan, "TEMP") || strings.Contains(plan, "(world=?)") {
			t.Errorf("%s\n%s", query, plan)
		}
	}
}

func TestAFolderInWhichNoLogCanBeMadeSaysSo(t *testing.T) {
	made := t.TempDir()
	ok(t, open(t, made).Close())
	dir := imageOf(t, made).folder(t)
	ok(t, os.Symlink("nowhere/log", filepath.Join(dir, logName))) // which stops root too, unlike permissions
	_, err := OpenReadOnly(dir)
	mentions(t, err, "even to be read")
}
