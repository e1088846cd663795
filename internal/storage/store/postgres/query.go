package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

// querier is a pgx connection or a pool of them.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// queryConn is a sqlstore.Conn whose queries run under one context.
type queryConn struct {
	ctx     context.Context
	querier querier
}

func (c queryConn) Query(query string, args, columns []any, visit func() error) error {
	rows, err := c.querier.Query(c.ctx, query, byteaArgs(args)...)
	if err != nil {
		return err
	}
	_, err = pgx.ForEachRow(rows, byteaColumns(columns), visit)
	return err
}

// byteaArgs returns args with each string turned into bytes. Names are stored as bytea, because
// the type text cannot hold every Go string.
func byteaArgs(args []any) []any {
	args = slices.Clone(args)
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = []byte(text)
		}
	}
	return args
}

// byteaColumns returns columns with each *string made able to receive a bytea.
func byteaColumns(columns []any) []any {
	columns = slices.Clone(columns)
	for i, column := range columns {
		if text, ok := column.(*string); ok {
			columns[i] = (*byteaString)(text)
		}
	}
	return columns
}

// byteaString is a string that pgx fills with the bytes of a column as they are.
type byteaString string

func (s *byteaString) ScanBytes(data []byte) error {
	*s = byteaString(data)
	return nil
}

// into returns a callback that stores the one row of a batched query in columns.
func into(columns ...any) func(pgx.Row) error {
	return func(row pgx.Row) error { return row.Scan(columns...) }
}

// intoAll returns a callback that appends the rows of a batched query to values.
func intoAll[T any](values *[]T, columns sqlstore.Columns[T]) func(pgx.Rows) error {
	return func(rows pgx.Rows) error {
		var value T
		_, err := pgx.ForEachRow(rows, byteaColumns(columns(&value)), func() error {
			*values = append(*values, value)
			return nil
		})
		return err
	}
}
