package sqlite

import (
	"errors"
	"fmt"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/orrery/orrery/internal/storage/store"
)

// damageError says what is wrong with the file. explain turns it into a store.ErrDamaged.
type damageError string

func (d damageError) Error() string { return string(d) }

// explain adds the file's path to an error, and advice where there is any. If the error shows that
// the file is damaged, it also stops all further writing.
func (s *Store) explain(err error) error {
	switch {
	case err == nil || errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrDamaged):
		return err
	case isDamage(err):
		explained := fmt.Errorf("%s: %w (%s); move the folder aside and restore a backup",
			s.path, store.ErrDamaged, err.Error())
		s.damaged.CompareAndSwap(nil, &explained)
		return explained
	case resultCode(err) == codes.SQLITE_CANTOPEN || resultCode(err) == codes.SQLITE_READONLY:
		return fmt.Errorf("%s: %w; it needs files beside it even to be read, "+
			"so check that this user can write to it and its folder", s.path, err)
	}
	return fmt.Errorf("%s: %w", s.path, err)
}

// explainUnlessCallers is explain, but returns the error of the caller's own visitor or fill
// function unchanged.
func (s *Store) explainUnlessCallers(err error) error {
	if resultCode(err) != codes.SQLITE_OK || isDamage(err) {
		return s.explain(err)
	}
	return err
}

func isDamage(err error) bool {
	_, ours := errors.AsType[damageError](err)
	return ours || resultCode(err) == codes.SQLITE_CORRUPT || resultCode(err) == codes.SQLITE_NOTADB
}

// isLocked reports whether a statement timed out because another program was writing to the file.
func isLocked(err error) bool { return resultCode(err) == codes.SQLITE_BUSY }

// resultCode returns SQLite's primary result code, or SQLITE_OK if the error is not SQLite's.
func resultCode(err error) int {
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		return failure.Code() & 0xff // The higher bits are the extended code.
	}
	return codes.SQLITE_OK
}
