package postgres

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	readTime = 30 * time.Second
	// outageTime is how long a read is tried again while the server cannot be reached, which covers its restart.
	outageTime  = 5 * time.Second
	outagePause = 100 * time.Millisecond
)

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// each visits a query's rows as they come.
func each[T any](ctx context.Context, q querier, fields func(*T) []any, visit func(T) error, query string, args ...any) error {
	rows, err := q.Query(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var value T
		if err := rows.Scan(fields(&value)...); err != nil {
			return err
		}
		if err := visit(value); err != nil {
			return err
		}
	}
	return rows.Err()
}

func all[T any](ctx context.Context, q querier, fields func(*T) []any, query string, args ...any) (values []T, err error) {
	err = each(ctx, q, fields, func(value T) error { values = append(values, value); return nil }, query, args...)
	return values, err
}

func readAll[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, args ...any) ([]T, error) {
	for began := time.Now(); s.ended(ctx) == nil; {
		attempt, cancel := context.WithTimeout(ctx, readTime)
		values, err := all(attempt, s.readers, fields, query, args...)
		cancel()
		if err == nil {
			return values, nil
		}
		if refusal(err) != nil || time.Since(began) > outageTime {
			return nil, cmp.Or(s.ended(ctx), s.explain(err))
		}
		select {
		case <-time.After(outagePause):
		case <-ctx.Done():
		}
	}
	return nil, s.ended(ctx)
}

// readOne returns the zero value if there is no row.
func readOne[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, args ...any) (value T, err error) {
	values, err := readAll(ctx, s, fields, query, args...)
	if len(values) > 0 {
		value = values[0]
	}
	return value, err
}
