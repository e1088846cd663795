package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Reserve implements store.Store.
func (s *Store) Reserve(ctx context.Context, sequence, from, count int64) (int64, error) {
	var next int64
	err := s.write(ctx, func(batch *pgx.Batch) {
		batch.Queue(`INSERT INTO sequences VALUES ($1, $2::bigint + $3::bigint)
			ON CONFLICT (id) DO UPDATE SET next = greatest(sequences.next, $2) + $3 RETURNING next`,
			sequence, from, count).QueryRow(into(&next))
	})
	if err != nil { // The job may still be running, so next must not be read.
		return 0, err
	}
	return next - count, nil
}
