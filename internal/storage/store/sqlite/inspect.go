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

// maxChecked is the size up to which opening reads the whole file. Damage in a larger one is found when it is met.
const maxChecked = 32 << 20

var errNoStore = errors.New("there is no store")

// inspect returns nil if path is a sound store of the oldest format given, or a later one that this build knows.
// It writes to neither the file nor its log.
func inspect(path string, oldest int64) (err error) {
	logSize, size, err := sizes(path)
	switch {
	case err != nil:
		return err
	case size == 0 && logSize == 0:
		return errNoStore
	case size < 512: // less than any page; SQLite might take it for a new file, and delete the log
		return damage("it is missing or cut short")
	}
	c, err := connect(path, reading)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.close()) }()

	var id, version, pages, pageSize int64
	if err := c.conn.QueryRowContext(context.Background(),
		`SELECT * FROM pragma_application_id, pragma_user_version, pragma_page_count, pragma_page_size`,
	).Scan(&id, &version, &pages, &pageSize); err != nil {
		return err
	}
	if id != applicationID {
		return errors.New("this is another program's database; move it away, or use another folder")
	}
	if version > formatVersion {
		return fmt.Errorf("the store is in format %d, and this build knows only up to %d; use a newer build", version, formatVersion)
	}
	if err := checkPages(c, path, pages*pageSize); err != nil {
		return err
	}
	switch {
	case version < 1:
		return damage("it has no format version")
	case version < oldest:
		return store.ErrOlder
	}
	return nil
}

func checkPages(c *conn, path string, wanted int64) error {
	logSize, size, err := sizes(path)
	if err != nil {
		return err
	}
	if size+logSize < wanted {
		return damage("it is cut short")
	}
	if wanted > maxChecked {
		return nil
	}
	var verdict string
	if err := c.pragma("quick_check(1)", &verdict); err != nil || verdict == "ok" {
		return err
	}
	return damage(strings.Join(strings.Fields(verdict), " "))
}

// sizes measures the log first: a running server moves pages from it to the file, and none may be missed.
func sizes(path string) (logSize, size int64, err error) {
	logSize, err = sizeOf(logOf(path))
	if err == nil {
		size, err = sizeOf(path)
	}
	return logSize, size, err
}

// checkLogBelongs refuses a backup that was copied in beside a crashed server's log, which SQLite would replay over it.
// A backup is not in WAL mode until it has been opened. Closing a file drops the process's SQLite locks on it, so only
// the folder's holder may call this, before it connects.
func checkLogBelongs(path string) error {
	logSize, size, err := sizes(path)
	if err != nil || logSize == 0 || size < 512 {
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
	if header[18] == 1 && binary.BigEndian.Uint32(header[68:]) == applicationID {
		return fmt.Errorf("this is a backup, and %s beside it belongs to the store that it replaced; move that away",
			filepath.Base(logOf(path)))
	}
	return nil
}
