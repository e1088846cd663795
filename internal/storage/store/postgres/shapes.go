package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// AddShapes implements store.Store. If no text is new, it succeeds on a read-only store too.
func (s *Store) AddShapes(ctx context.Context, texts []string) error {
	const addShape = `WITH next AS (
			UPDATE last_shape SET number = number + 1
			WHERE NOT EXISTS (SELECT FROM shapes WHERE text = $1) RETURNING number
		) INSERT INTO shapes SELECT number, $1 FROM next`
	texts, err := s.UnnumberedShapes(ctx, texts)
	if err != nil || len(texts) == 0 {
		return err
	}
	return s.write(ctx, func(batch *pgx.Batch) {
		batch.Queue(`SELECT FROM last_shape FOR UPDATE`) // Other nodes may be adding the same texts.
		for _, text := range texts {
			batch.Queue(addShape, []byte(text))
		}
	})
}

// DropShapes implements store.Store. In a cluster it drops none, since another node's build may yet
// write them.
func (s *Store) DropShapes(ctx context.Context, numbers []int64) error {
	if s.mode == Together {
		return s.checkOpen(ctx)
	}
	return database{s}.Write(ctx, `DELETE FROM shapes WHERE number = ANY ($1)`, numbers)
}
