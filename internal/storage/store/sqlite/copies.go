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
	"strconv"
	"strings"
	"time"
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
	if conversions != "" && !s.isNew && !s.hasNoted(conversions) {
		if err := s.copyBeforeUpgrade(ctx); err != nil {
			return err
		}
	}
	return s.noteConversions(conversions)
}

func (s *Store) conversionsPath() string { return filepath.Join(s.copiesFolder(), conversionsName) }

// hashOf returns the contents of the file of conversions. There is no file if there are none.
func hashOf(conversions string) string {
	if conversions == "" {
		return ""
	}
	return fmt.Sprintf("%x\n", sha256.Sum256([]byte(conversions)))
}

func (s *Store) hasNoted(conversions string) bool {
	last, _ := os.ReadFile(s.conversionsPath()) // A note that cannot be read costs only another copy.
	return string(last) == hashOf(conversions)
}

func (s *Store) noteConversions(conversions string) error {
	if s.hasNoted(conversions) {
		return nil
	}
	if conversions == "" {
		return os.Remove(s.conversionsPath())
	}
	if err := MakeFolder(s.copiesFolder()); err != nil {
		return err
	}
	return os.WriteFile(s.conversionsPath(), []byte(hashOf(conversions)), 0o600)
}

// copyBeforeUpgrade copies the store into the folder of copies, unless it has done so since it was
// opened. Nothing else may use the store meanwhile.
func (s *Store) copyBeforeUpgrade(ctx context.Context) error {
	if s.newCopy != "" {
		return nil
	}
	path, err := s.nextCopyPath()
	if err == nil {
		err = s.makeCopy(ctx, path)
	}
	if err != nil {
		return err
	}
	s.newCopy = path
	return s.deleteOldCopies()
}

// Downgrade copies the store and calls rewrite, which must change nothing if it fails. rewrite gets
// the copy's path, and returns the conversions of the build that the store then fits. Only a
// downgrade that succeeds keeps its copy, so that no number of attempts can push out an older one.
func (s *Store) Downgrade(ctx context.Context, rewrite func(copyPath string) (string, error)) error {
	abandoned, err := s.abandonedCopy()
	if err != nil {
		return err
	}
	path, err := s.nextCopyPath()
	if err != nil {
		return err
	}
	if err := s.makeCopy(ctx, path); err != nil {
		return err
	}
	err = os.WriteFile(attemptPath(path), nil, 0o600)
	if err == nil && abandoned != "" {
		err = deleteCopy(abandoned)
	}
	var conversions string
	if err == nil {
		conversions, err = rewrite(path)
	}
	if err != nil {
		return errors.Join(err, deleteCopy(path))
	}
	err = errors.Join(os.Remove(attemptPath(path)), s.noteConversions(conversions), s.deleteOldCopies())
	if err != nil {
		return fmt.Errorf("the saves have been downgraded, but %s could not be tidied: %w", s.copiesFolder(), err)
	}
	return nil
}

// attemptPath names an empty file that exists beside a copy until its downgrade has ended.
func attemptPath(copyPath string) string { return copyPath + "-attempt" }

// abandonedCopy returns the newest copy if the process that made it died during a downgrade, or "".
func (s *Store) abandonedCopy() (string, error) {
	copies, err := s.copies()
	if err != nil || len(copies) == 0 {
		return "", err
	}
	newest := copies[len(copies)-1]
	if _, err := os.Stat(attemptPath(newest)); err == nil {
		return newest, nil
	}
	return "", nil
}

// makeCopy makes a copy. Its error says what to do about a full disk.
func (s *Store) makeCopy(ctx context.Context, path string) error {
	err := MakeFolder(s.copiesFolder())
	if err == nil {
		err = s.backup(ctx, path)
	}
	if err == nil || ctx.Err() != nil || s.damaged.Load() != nil {
		return err
	}
	logSize, size, _ := sizes(s.path)
	return fmt.Errorf("the saves could not be copied first, so they have been left as they are: %w; "+
		"the copy needs up to %d MiB in %s, where older copies may be deleted",
		err, (size+logSize)>>20+1, s.copiesFolder())
}

func (s *Store) nextCopyPath() (string, error) {
	older, err := s.copies()
	if err != nil {
		return "", err
	}
	last := 0
	if len(older) > 0 {
		digits, _, _ := strings.Cut(filepath.Base(older[len(older)-1]), "-")
		last, _ = strconv.Atoi(digits)
	}
	name := fmt.Sprintf("%06d-%s.db", last+1, time.Now().UTC().Format("20060102T150405Z"))
	return filepath.Join(s.copiesFolder(), name), nil
}

// deleteOldCopies deletes all but the newest maxCopies.
func (s *Store) deleteOldCopies() error {
	copies, err := s.copies()
	if err != nil {
		return err
	}
	for _, path := range copies[:max(0, len(copies)-maxCopies)] {
		if err := deleteCopy(path); err != nil {
			return err
		}
	}
	return nil
}

func deleteCopy(path string) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	for _, companion := range []string{markerPath(path), attemptPath(path), path + "-journal"} {
		_ = os.Remove(companion)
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
