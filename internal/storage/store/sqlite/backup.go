package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Backup writes one moment of the store to a new file, which is on the disk when it returns. To
// restore it, copy it into an empty folder as orrery.db.
func (s *Store) Backup(ctx context.Context, file string) error {
	if err := s.checkOpen(ctx); err != nil {
		return err
	}
	if err := s.backup(ctx, file); err != nil {
		return fmt.Errorf("backup to %s: %w", file, err)
	}
	return nil
}

func (s *Store) backup(ctx context.Context, file string) error {
	file, err := filepath.Abs(file) // SQLite would read a name that starts with "file:" as a URI.
	if err != nil {
		return err
	}
	if err := checkNotExists(file); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer os.Remove(draft.Name() + "-journal")
	if err := draft.Close(); err != nil {
		return err
	}
	err = s.copyTo(ctx, draft.Name())
	if isDamage(err) {
		return s.explain(err)
	}
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if err := syncFile(draft.Name()); err != nil {
		return err
	}
	if err := publish(draft.Name(), file); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(file))
}

func (s *Store) copyTo(ctx context.Context, file string) error {
	c, err := connect(s.path, readSettings)
	if err != nil {
		return err
	}
	defer c.close()
	_, err = c.conn.ExecContext(ctx, `VACUUM INTO $1`, file)
	return err
}

// publish gives a finished draft its final name. It tries a hard link first, because that never
// replaces a file as a rename does. Some file systems have no hard links.
func publish(draft, file string) error {
	if os.Link(draft, file) == nil {
		return os.Remove(draft)
	}
	if err := checkNotExists(file); err != nil {
		return err
	}
	return os.Rename(draft, file)
}

func checkNotExists(file string) error {
	_, err := os.Lstat(file)
	if err == nil {
		return fmt.Errorf("%w; choose another name", fs.ErrExist)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
