package sqlite

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/storetest"
)

func backupOf(t *testing.T, s *Store) image {
	dir := t.TempDir()
	ok(t, s.Backup(t.Context(), filepath.Join(dir, FileName)))
	wantFiles(t, dir, FileName)
	return imageOf(t, dir)
}

func TestBackupOpensAsTheSameStore(t *testing.T) {
	ctx, s := t.Context(), open(t, t.TempDir())
	ok(t, s.Commit(ctx, save(town, 1)))
	ok(t, s.AddShapes(ctx, []string{"kept", "dropped"}))
	ok(t, s.DropShapes(ctx, []int64{2}))
	_, err := s.Key(ctx, []byte("key"))
	ok(t, err)

	restored := open(t, backupOf(t, s).folder(t))
	for _, s := range []*Store{s, restored} {
		ok(t, s.AddShapes(ctx, []string{"third"}))
		ok(t, s.Commit(ctx, store.Change{Posts: []store.Post{{ID: "1"}}}))
	}
	if diff := cmp.Diff(storetest.Contents(t, s), storetest.Contents(t, restored)); diff != "" {
		t.Fatal(diff)
	}
}

func TestBackupRefusesAnExistingFile(t *testing.T) {
	files := image{FileName: []byte("precious")}
	dir := files.folder(t)
	file := filepath.Join(dir, FileName)
	err := open(t, t.TempDir()).Backup(t.Context(), file)
	mentions(t, err, file)
	if !errors.Is(err, fs.ErrExist) {
		t.Fatal(err)
	}
	wantUntouched(t, dir, files)
	wantFiles(t, dir, FileName)
}

func TestFailedBackupLeavesNoFile(t *testing.T) {
	s := open(t, t.TempDir())
	ok(t, s.Commit(t.Context(), bulk(8)))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for says, fault := range map[string]func(string) int32{
		"disk is full": func(string) int32 { return diskFull },
		"canceled":     func(string) int32 { cancel(); return ioError },
	} {
		d := newDisk(t)
		d.before(fault)
		within := t.Context()
		if says == "canceled" {
			within = ctx
		}
		mentions(t, s.Backup(within, filepath.Join(d.dir, "backup")), says)
		wantFiles(t, d.dir)
	}
}

func TestBackupBesideACrashedServersLogIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	ok(t, s.Commit(t.Context(), save(town, 1)))
	files := backupOf(t, s)
	ok(t, s.Commit(t.Context(), save(town, 2)))
	files[logName] = imageOf(t, dir)[logName]

	mixed := files.folder(t)
	_, err := Open(mixed)
	mentions(t, err, mixed, logName, "move that away")
	wantUntouched(t, mixed, files)
}
