package sqlite

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/storage/store/sqlstore"

	"github.com/orrery/orrery/internal/engine/tick"
)

// A store copies itself before an upgrade. The copies are ordinary backups, in a folder beside it.

const (
	// CopiesFolder is the name of the folder of copies, in the store's folder.
	CopiesFolder = "before-upgrade"
	// maxCopies is how many copies are kept. The oldest is deleted once a newer one is complete.
	maxCopies = 3
	// conversionsName is the name of a file in that folder. It holds a hash of the conversions that
	// the last build to start would make.
	conversionsName = "conversions"
)

// copyName matches a copy's name, which is its number and the time at which it was made.
var copyName = regexp.MustCompile(`^\d{6}-\d{8}T\d{6}Z\.db$`)

func (s *Store) copiesFolder() string { return filepath.Join(filepath.Dir(s.path), CopiesFolder) }

// listCopiesFolder returns the paths of the files whose names match, in order of name.
func (s *Store) listCopiesFolder(matches func(name string) bool) (paths []string, err error) {
	entries, err := os.ReadDir(s.copiesFolder())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if matches(entry.Name()) {
			paths = append(paths, filepath.Join(s.copiesFolder(), entry.Name()))
		}
	}
	return paths, err
}

// copies returns the paths of the copies, oldest first.
func (s *Store) copies() ([]string, error) { return s.listCopiesFolder(copyName.MatchString) }

// NewCopy returns the path of the copy that has been made since the store was opened, or "".
func (s *Store) NewCopy() string { return s.newCopy }

// CopyBeforeConverting copies the store if a build is starting that will convert its data in a way
// that the last build did not. conversions describes those ways, and is empty if there are none.
func (s *Store) CopyBeforeConverting(ctx context.Context, conversions string) error {
	if s.writer == nil {
		return nil // Nothing that is converted can be written back.
	}
	note := filepath.Join(s.copiesFolder(), conversionsName)
	var hash string
	if conversions != "" {
		hash = fmt.Sprintf("%x\n", sha256.Sum256([]byte(conversions)))
	}
	last, _ := os.ReadFile(note) // A note that cannot be read costs only another copy.
	if string(last) == hash {
		return nil
	}
	if hash == "" {
		return os.Remove(note)
	}
	if !s.isNew {
		if err := s.CopyBeforeUpgrade(ctx); err != nil {
			return err
		}
	}
	if err := MakeFolder(s.copiesFolder()); err != nil {
		return err
	}
	return os.WriteFile(note, []byte(hash), 0o600)
}

// CopyBeforeUpgrade copies the store into the folder of copies, unless it has done so since it was
// opened. Nothing else may use the store meanwhile.
func (s *Store) CopyBeforeUpgrade(ctx context.Context) error {
	if s.newCopy != "" {
		return nil
	}
	err := s.addCopy(ctx)
	if err == nil || ctx.Err() != nil || s.damaged.Load() != nil {
		return err
	}
	logSize, size, _ := sizes(s.path)
	return fmt.Errorf("the saves could not be copied first, so they have been left as they are: %w; "+
		"the copy needs up to %d MiB in %s, where older copies may be deleted",
		err, (size+logSize)>>20+1, s.copiesFolder())
}

func (s *Store) addCopy(ctx context.Context) error {
	if err := MakeFolder(s.copiesFolder()); err != nil {
		return err
	}
	older, err := s.copies()
	if err != nil {
		return err
	}
	last := 0
	if len(older) > 0 {
		digits, _, _ := strings.Cut(filepath.Base(older[len(older)-1]), "-")
		last, _ = strconv.Atoi(digits)
	}
	name := fmt.Sprintf("%06d-%s.db", last+1, time.Now().UTC().Format("20060102T150405Z"))
	path := filepath.Join(s.copiesFolder(), name)
	if err := s.backup(ctx, path); err != nil {
		return err
	}
	s.newCopy = path
	for _, old := range older[:max(0, len(older)+1-maxCopies)] {
		if err := os.Remove(old); err != nil {
			return err
		}
		_ = os.Remove(markerPath(old))
		_ = os.Remove(old + "-journal")
	}
	return nil
}

// tidyCopies finishes what an earlier process left undone. It deletes unfinished copies, and
// rewrites the copies that may still have traces of an erased character.
func (s *Store) tidyCopies() {
	drafts, _ := s.listCopiesFolder(func(name string) bool { return strings.Contains(name, ".partial") })
	for _, draft := range drafts {
		_ = os.Remove(draft)
	}
	copies, _ := s.copies()
	for _, path := range copies {
		if _, err := os.Stat(markerPath(path)); err == nil {
			scrubCopy(path)
		}
	}
}

// eraseFromCopies erases players from every copy. It does not hold up the store's writer.
func (s *Store) eraseFromCopies(players []string) error {
	// A world's save names this player only to ask for a scrub, and must not fail because of a copy.
	if slices.Equal(players, []string{tick.ErasedPlayer}) {
		return nil
	}
	s.erasingCopies.Lock()
	defer s.erasingCopies.Unlock()
	copies, err := s.copies()
	if err != nil {
		return err
	}
	for _, path := range copies {
		if err := eraseFromCopy(path, players); err != nil {
			// The cause is not wrapped, since damage to a copy is not damage to the store.
			return fmt.Errorf("cannot erase from the copy %s: %s; mend or delete that file, and erase again",
				path, err.Error())
		}
		size, err := fileSize(path)
		_, markerErr := os.Stat(markerPath(path))
		if err == nil && markerErr == nil && size <= maxLiveRewrite {
			scrubCopy(path)
		}
	}
	return nil
}

// eraseFromCopy deletes the players' rows. If there were any, it leaves a marker for scrubCopy.
func eraseFromCopy(path string, players []string) (err error) {
	c, err := connect(path, writeSettings)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.close()) }()
	return c.transact("BEGIN IMMEDIATE", func() error {
		for _, player := range players {
			if err := c.erase(player); err != nil {
				return err
			}
		}
		deleted, err := sqlstore.One(c, sqlstore.Scalar[int64], `SELECT total_changes()`)
		if err != nil || deleted == 0 {
			return err
		}
		return markErased(path)
	})
}

// scrubCopy rewrites a copy, for the reason that scrubber gives. If that fails, the marker stays,
// and the next erasure or start tries again.
func scrubCopy(path string) {
	c, err := connect(path, writeSettings)
	if err != nil {
		return
	}
	if errors.Join(c.exec("VACUUM"), c.close()) == nil {
		_ = os.Remove(markerPath(path))
	}
}
