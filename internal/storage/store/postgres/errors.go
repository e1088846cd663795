package postgres

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orrery/orrery/internal/storage/store"
)

// These are the error codes that the stored functions of the migrations raise.
const (
	codeWorldConflict     = "OR001" // The error's detail is the stored serial.
	codeCharacterConflict = "OR002" // The error's detail is the character's index in the change.
	codeEvicted           = "OR003"
	codeUnclaimed         = "OR004"
)

// These are PostgreSQL's own error codes.
const (
	codeReadOnly         = "25006"
	codeUndefinedTable   = "42P01"
	codeLockNotAvailable = "55P03"
)

// isReadOnly reports whether a connection cannot write, as after a failover. A new connection may
// reach the new primary.
func isReadOnly(err error) bool {
	refused, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refused.Code == codeReadOnly
}

// serverRefusal returns the server's own error if it refused a statement and the connection is
// still good, and otherwise nil. After a refusal, nothing of the transaction was applied. After any
// other error, that is unknown.
func serverRefusal(err error) *pgconn.PgError {
	refused, ok := errors.AsType[*pgconn.PgError](err)
	if ok && refused.SeverityUnlocalized == "ERROR" && !isReadOnly(err) {
		return refused
	}
	return nil
}

// isRefusedWith reports whether the server refused a statement with the given error code.
func isRefusedWith(err error, code string) bool {
	refused := serverRefusal(err)
	return refused != nil && refused.Code == code
}

// explain adds the database's address to an error, unless that is a conflict.
func (s *Store) explain(err error) error {
	if err == nil || errors.Is(err, store.ErrConflict) {
		return err
	}
	return fmt.Errorf("%s: %w", s, err)
}
