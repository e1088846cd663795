package sqlite

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"path/filepath"
	"testing"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

const pageSize = 4096

// closedImage is a store that was closed after some changes.
func closedImage(t *testing.T, changes ...store.Change) image {
	dir := t.TempDir()
	s := open(t, dir)
	for _, change := range changes {
		ok(t, s.Commit(t.Context(), change))
	}
	ok(t, s.Close())
	return imageOf(t, dir)
}

// crashedAfter is what a crash leaves just after a statement, which is then only in the log.
func (files image) crashedAfter(t *testing.T, statement string) image {
	dir := files.folder(t)
	c, err := connectWriter(filepath.Join(dir, FileName))
	ok(t, err)
	defer c.close()
	ok(t, c.exec(statement))
	return imageOf(t, dir)
}

func (files image) edited(edit func(file []byte) []byte) image {
	files = maps.Clone(files)
	files[FileName] = edit(bytes.Clone(files[FileName]))
	return files
}

func (files image) cutTo(size int) image {
	return files.edited(func(file []byte) []byte { return file[:size] })
}

// spoiled overwrites the head of the first page of a table.
func (files image) spoiled(t *testing.T, table string) image {
	c, err := connect(filepath.Join(files.folder(t), FileName), readSettings)
	ok(t, err)
	defer c.close()
	page, err := sqlstore.One(c, sqlstore.Scalar[int], `SELECT rootpage FROM sqlite_schema WHERE name = $1`, table)
	ok(t, err)
	return files.edited(func(file []byte) []byte { copy(file[(page-1)*pageSize:], "not a page"); return file })
}

func wantUntouched(t *testing.T, dir string, before image) {
	t.Helper()
	after := imageOf(t, dir)
	if !bytes.Equal(after[FileName], before[FileName]) || !bytes.Equal(after[logName], before[logName]) {
		t.Fatal("the files were written to")
	}
}

func TestUnfitFileIsRefusedByNameAndLeftAlone(t *testing.T) {
	const touch = `INSERT INTO shapes (text) VALUES ('a')`
	small, large := closedImage(t, save(town, 1)), closedImage(t, bulk(maxCheckedSize>>20+1))
	size := len(small[FileName])
	newer := small.edited(func(file []byte) []byte { binary.BigEndian.PutUint32(file[60:], formatVersion+1); return file })
	for name, test := range map[string]struct {
		files image
		says  string
	}{
		"newer":                  {newer, "use a newer build"},
		"newer in its log":       {small.crashedAfter(t, `PRAGMA user_version = 99`), "format 99"},
		"another program's":      {image{FileName: nil}.crashedAfter(t, `CREATE TABLE theirs (a)`), "another program's"},
		"text":                   {image{FileName: bytes.Repeat([]byte("hello "), 1000)}, "damaged"},
		"one byte":               {small.cutTo(1), "damaged"},
		"cut in half":            {small.cutTo(size / 2), "damaged"},
		"cut by a byte":          {small.cutTo(size - 1), "damaged"},
		"large and cut":          {large.cutTo(len(large[FileName]) - 1), "damaged"},
		"large, cut, with a log": {large.crashedAfter(t, touch).cutTo(1 << 20), "damaged"},
		"emptied, with a log":    {small.crashedAfter(t, touch).cutTo(0), "damaged"},
		"only a log":             {image{logName: small.crashedAfter(t, touch)[logName]}, "damaged"},
		"bad page":               {small.spoiled(t, "blocks"), "damaged"},
		"bad page, with a log":   {small.crashedAfter(t, touch).spoiled(t, "blocks"), "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := test.files.folder(t)
			for _, opener := range []func(string) (*Store, error){Open, OpenReadOnly, Open} {
				_, err := opener(dir)
				mentions(t, err, filepath.Join(dir, FileName), test.says)
				if errors.Is(err, store.ErrDamaged) != (test.says == "damaged") {
					t.Errorf("wrong sort of error: %v", err)
				}
			}
			wantUntouched(t, dir, test.files)
		})
	}
}

func TestDamageMetLaterStopsAllWriting(t *testing.T) {
	files := closedImage(t, save(town, 1), bulk(maxCheckedSize>>20+1)).
		crashedAfter(t, `INSERT INTO shapes (text) VALUES ('a')`).spoiled(t, "characters")
	for name, meet := range map[string]func(*Store) error{
		"read":   func(s *Store) error { _, err := s.Character(t.Context(), town.String()); return err },
		"commit": func(s *Store) error { return s.Commit(t.Context(), save(town, 2)) },
		"backup": func(s *Store) error { return s.Backup(t.Context(), filepath.Join(t.TempDir(), "backup")) },
		"scan": func(s *Store) error {
			return s.Scan(t.Context(), store.Visitor{Character: func(store.Character) error { return nil }})
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := files.folder(t)
			s := open(t, dir) // too large to be read through
			for _, err := range []error{meet(s), s.Commit(t.Context(), store.Change{Posts: []store.Post{{ID: "1"}}})} {
				mentions(t, err, s.path)
				if !errors.Is(err, store.ErrDamaged) {
					t.Fatalf("got %v, want %v", err, store.ErrDamaged)
				}
			}
			ok(t, s.Close())
			wantUntouched(t, dir, files)
		})
	}
}

func TestWhatACrashInTheFirstStartLeavesIsUsable(t *testing.T) {
	dir := image{FileName: nil, FileName + ".new": []byte("half of a draft"), lockName: nil}.folder(t)
	s := open(t, dir)
	ok(t, s.Commit(t.Context(), save(town, 1)))
	ok(t, s.Close())
	wantFiles(t, dir, FileName, lockName)
}

func TestFormatVersionIsTheLastMigration(t *testing.T) {
	files, err := migrations.ReadDir("migrations")
	ok(t, err)
	written := binary.BigEndian.Uint32(closedImage(t)[FileName][60:])
	if len(files) != formatVersion || written != formatVersion {
		t.Fatalf("%d migrations write version %d, want %d", len(files), written, formatVersion)
	}
}
