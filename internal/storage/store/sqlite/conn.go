package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // This registers the driver.
)

// These are the settings of each kind of connection. A negative cache_size is in KB. The driver
// runs pragmas in alphabetical order, so none of them may depend on another.
const (
	readSettings  = "mode=ro&_pragma=busy_timeout(5000)&_pragma=cache_size(-2048)"
	writeSettings = "mode=rw&_pragma=busy_timeout(5000)&_pragma=cache_size(-8192)" +
		"&_pragma=cell_size_check(ON)&_pragma=secure_delete(ON)&_pragma=synchronous(FULL)" +
		"&_pragma=fullfsync(ON)" + // On macOS a plain fsync stops at the drive's cache.
		"&_pragma=wal_autocheckpoint(4096)&_pragma=journal_size_limit(33554432)"
	// A draft is a new file that does not yet have its final name. It is synced once, at the end.
	draftSettings = "mode=rw&_pragma=journal_mode(MEMORY)&_pragma=synchronous(OFF)"
)

// conn is one connection and its prepared statements. One goroutine uses it at a time.
//
// Its statements run without a context. The driver starts a goroutine for each statement that can
// be cancelled, and it may report a statement as cancelled although it ran.
type conn struct {
	db         *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
}

func openDB(path, settings string) (*sql.DB, error) {
	slashed := "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	return sql.Open("sqlite", (&url.URL{Scheme: "file", Path: slashed, RawQuery: settings}).String())
}

func connect(path, settings string) (*conn, error) {
	db, err := openDB(path, settings)
	if err != nil {
		return nil, err
	}
	c, err := db.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &conn{db, c, map[string]*sql.Stmt{}}, nil
}

func (c *conn) close() error {
	var err error
	for _, statement := range c.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, c.conn.Close(), c.db.Close())
}

// prepared returns the statement for a query, and prepares it on first use.
func (c *conn) prepared(query string) (statement *sql.Stmt, err error) {
	statement = c.statements[query]
	if statement == nil {
		statement, err = c.conn.PrepareContext(context.Background(), query)
		if err == nil {
			c.statements[query] = statement
		}
	}
	return statement, err
}

// changed runs a statement, and reports whether it wrote a row.
func (c *conn) changed(query string, args ...any) (bool, error) {
	statement, err := c.prepared(query)
	if err != nil {
		return false, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return false, err
	}
	count, err := result.RowsAffected()
	return count > 0, err
}

func (c *conn) exec(query string, args ...any) error {
	_, err := c.changed(query, args...)
	return err
}

// pragma runs a PRAGMA and reads its result. It is not kept as a prepared statement, because some
// pragmas take effect when they are prepared.
func (c *conn) pragma(text string, results ...any) error {
	return c.conn.QueryRowContext(context.Background(), "PRAGMA "+text).Scan(results...)
}

// transact runs f in a transaction that starts with the statement begin. It rolls back after an
// error or a panic.
func (c *conn) transact(begin string, f func() error) error {
	committed := false
	defer func() {
		if !committed {
			_ = c.exec("ROLLBACK") // This fails if SQLite has already rolled back by itself.
		}
	}()
	if err := c.exec(begin); err != nil {
		return err
	}
	if err := f(); err != nil {
		return err
	}
	err := c.exec("COMMIT")
	committed = err == nil
	return err
}

// Query implements sqlstore.Conn.
func (c *conn) Query(query string, args, columns []any, visit func() error) error {
	statement, err := c.prepared(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			// The tables are strict, so a value of the wrong type can only be damage.
			return damageError(err.Error())
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}
