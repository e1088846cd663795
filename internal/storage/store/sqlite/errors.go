package sqlite

import (
	"errors"
	"fmt"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/orrery/orrery/internal/storage/store"
)

// damage says what is wrong with the file. explain turns it into a store.ErrDamaged.
type damage string

func (d damage) Error() string { return string(d) }

// explain names the file in an error, and remembers damage.
func (s *Store) explain(err error) error {
	switch {
	case err == nil || errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrDamaged):
		return err
	case isDamage(err):
		explained := fmt.Errorf("%s: %w (%s); move the folder aside and restore a backup", s.path, store.ErrDamaged, err.Error())
		s.damaged.CompareAndSwap(nil, &explained)
		return explained
	case codeOf(err) == codes.SQLITE_CANTOPEN || codeOf(err) == codes.SQLITE_READONLY:
		return fmt.Errorf("%s: %w; it needs files beside it even to be read, so check that this user can write to it and its folder", s.path, err)
	}
	return fmt.Errorf("%s: %w", s.path, err)
}

// explainOwn is explain for an error that may be the caller's own, from a visitor or a fill, which is left as it is.
func (s *Store) explainOwn(err error) error {
	if codeOf(err) != codes.SQLITE_OK || isDamage(err) {
		return s.explain(err)
	}
	return err
}

func isDamage(err error) bool {
	_, ours := errors.AsType[damage](err)
	return ours || codeOf(err) == codes.SQLITE_CORRUPT || codeOf(err) == codes.SQLITE_NOTADB
}

// isLocked reports that another program has been writing to the file for as long as we wait.
func isLocked(err error) bool { return codeOf(err) == codes.SQLITE_BUSY }

func codeOf(err error) int {
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		return failure.Code() & 0xff // the rest is the extended code
	}
	return codes.SQLITE_OK
}
