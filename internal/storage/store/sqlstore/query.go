// Package sqlstore is the part of a store that is the same on SQLite and on PostgreSQL: most reads,
// the scan, and the writes that take one statement. Each of the two stores embeds Shared, and adds
// its own connections and its own way to commit.
package sqlstore

import "context"

// Database is what Shared needs from a store.
type Database interface {
	// Read calls f with a connection that sees every finished commit. If the connection fails, it
	// may call f again with another.
	Read(ctx context.Context, f func(Conn) error) error
	// Write runs one statement, and returns once its effect would survive a loss of power.
	Write(ctx context.Context, statement string, args ...any) error
}

// Conn runs queries. The caller passes and receives names as Go strings, whatever type the database
// keeps them in.
type Conn interface {
	// Query stores each row of the result in the pointers of columns, and then calls visit. It
	// stops at the first error. visit must not use the connection.
	Query(query string, args, columns []any, visit func() error) error
}

// Columns returns a pointer into a value for each column of a query, in the query's order.
type Columns[T any] func(value *T) []any

// Scalar is the Columns of a query that has one column.
func Scalar[T any](value *T) []any { return []any{value} }

// Each visits the rows of a query as they arrive.
func Each[T any](c Conn, columns Columns[T], visit func(T) error, query string, args ...any) error {
	var value T
	return c.Query(query, args, columns(&value), func() error { return visit(value) })
}

// All returns the rows of a query.
func All[T any](c Conn, columns Columns[T], query string, args ...any) ([]T, error) {
	var values []T
	collect := func(value T) error {
		values = append(values, value)
		return nil
	}
	if err := Each(c, columns, collect, query, args...); err != nil {
		return nil, err
	}
	return values, nil
}

// One returns the only row of a query, or the zero T if there is none.
func One[T any](c Conn, columns Columns[T], query string, args ...any) (T, error) {
	var value T
	if err := c.Query(query, args, columns(&value), func() error { return nil }); err != nil {
		var zero T
		return zero, err
	}
	return value, nil
}

// ReadAll is All on one of the database's read connections.
func ReadAll[T any](
	ctx context.Context, db Database, columns Columns[T], query string, args ...any,
) (values []T, err error) {
	err = db.Read(ctx, func(c Conn) (err error) {
		values, err = All(c, columns, query, args...)
		return err
	})
	return values, err
}

// ReadOne is One on one of the database's read connections.
func ReadOne[T any](
	ctx context.Context, db Database, columns Columns[T], query string, args ...any,
) (value T, err error) {
	err = db.Read(ctx, func(c Conn) (err error) {
		value, err = One(c, columns, query, args...)
		return err
	})
	return value, err
}

// Blob returns data as the argument for a NOT NULL column. Both drivers would send nil as NULL.
func Blob(data []byte) []byte {
	if data == nil {
		return []byte{}
	}
	return data
}
