package sqlite

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/orrery/orrery/internal/storage/store"
)

// maxCheckedSize is the largest file that is checked in full when it is opened. Damage in a larger
// file is found when a query meets it.
const maxCheckedSize = 32 << 20

// minPageSize is the smallest page that SQLite supports, so no whole database is shorter.
const minPageSize = 512

var errNoStore = errors.New("there is no store")

// inspect returns nil if path is an undamaged store whose format is between oldest and the newest
// that this build knows. It writes to neither the file nor its log.
func inspect(path string, oldest int64) (err error) {
	logSize, size, err := sizes(path)
	switch {
	case err != nil:
		return err
	case size == 0 && logSize == 0:
		return errNoStore
	case size < minPageSize: // SQLite might take it for a new file, and delete the log.
		return damageError("it is missing or cut short")
	}
	c, err := connect(path, readSettings)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.close()) }()

	var id, version, pages, pageSize int64
	header := c.conn.QueryRowContext(context.Background(), `SELECT *
		FROM pragma_application_id, pragma_user_version, pragma_page_count, pragma_page_size`)
	if err := header.Scan(&id, &version, &pages, &pageSize); err != nil {
		return err
	}
	if id != applicationID {
		return errors.New("this is another program's database; move it away, or use another folder")
	}
	if version > formatVersion {
		return fmt.Errorf("the store is in format %d, and this build knows only up to %d; use a newer build",
			version, formatVersion)
	}
	if err := checkPages(c, path, pages*pageSize); err != nil {
		return err
	}
	switch {
	case version < 1:
		return damageError("it has no format version")
	case version < oldest:
		return store.ErrOlder
	}
	return nil
}

// checkPages checks that the file and its log are as long as the header says. If the file is small,
// it also has SQLite check every page.
func checkPages(c *conn, path string, wanted int64) error {
	logSize, size, err := sizes(path)
	if err != nil {
		return err
	}
	if size+logSize < wanted {
		return damageError("it is cut short")
	}
	if wanted > maxCheckedSize {
		return nil
	}
	var verdict string
	if err := c.pragma("quick_check(1)", &verdict); err != nil || verdict == "ok" {
		return err
	}
	return damageError(strings.Join(strings.Fields(verdict), " "))
}

// sizes returns the sizes of a database's log and of its file. It measures the log first, because a
// running server moves pages from the log to the file, and the other order could miss some.
func sizes(path string) (logSize, size int64, err error) {
	logSize, err = fileSize(logPath(path))
	if err == nil {
		size, err = fileSize(path)
	}
	return logSize, size, err
}

// checkNoForeignLog refuses a backup that was copied in beside a crashed server's log, which SQLite
// would replay over it. A backup is recognised because it is not in WAL mode until it has been
// opened. Only the holder of the folder's lock may call this, and only before it connects, because
// closing a file drops all of the process's SQLite locks on it.
func checkNoForeignLog(path string) error {
	logSize, size, err := sizes(path)
	if err != nil || logSize == 0 || size < minPageSize {
		return err
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	var header [72]byte // https://www.sqlite.org/fileformat.html#the_database_header
	if _, err := f.ReadAt(header[:], 0); err != nil {
		return err
	}
	usesRollbackJournal := header[18] == 1
	isOurs := binary.BigEndian.Uint32(header[68:]) == applicationID
	if usesRollbackJournal && isOurs {
		return fmt.Errorf("this is a backup, and %s beside it belongs to the store that it replaced; "+
			"move that away",
			filepath.Base(logPath(path)))
	}
	return nil
}
