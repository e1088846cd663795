package sqlite

import (
	"context"

	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

// Reserve implements store.Store.
func (s *Store) Reserve(ctx context.Context, sequence, from, count int64) (int64, error) {
	var next int64
	err := s.write(ctx, func(c *conn) (err error) {
		next, err = sqlstore.One(c, sqlstore.Scalar[int64], `INSERT INTO sequences (id, next) VALUES ($1, $2 + $3)
			ON CONFLICT (id) DO UPDATE SET next = max(next, $2) + $3 RETURNING next`, sequence, from, count)
		return err
	})
	if err != nil { // The job may still be running, so next must not be read.
		return 0, err
	}
	return next - count, nil
}
