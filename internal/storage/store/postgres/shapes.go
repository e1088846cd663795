package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orrery/orrery/internal/storage/store"
)

// Shapes implements store.Store.
func (s *Store) Shapes(ctx context.Context) ([]store.Shape, error) {
	return readAll(ctx, s, shapeFields, selectShapes)
}

// AddShapes implements store.Store. If no text is new, it succeeds on a read-only store too.
func (s *Store) AddShapes(ctx context.Context, texts []string) error {
	shapes, err := s.Shapes(ctx)
	known := map[string]bool{}
	for _, shape := range shapes {
		known[shape.Text] = true
	}
	texts = slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return known[text] })
	if err != nil || len(texts) == 0 {
		return err
	}
	return s.write(ctx, func(batch *pgx.Batch) {
		batch.Queue(`SELECT FROM last_shape FOR UPDATE`)
		for _, text := range texts {
			batch.Queue(`WITH next AS (UPDATE last_shape SET number = number + 1 WHERE NOT EXISTS (SELECT FROM shapes WHERE text = $1) RETURNING number)
				INSERT INTO shapes SELECT number, $1 FROM next`, []byte(text))
		}
	})
}

// DropShapes implements store.Store. In a cluster it drops none, since another node's build may yet write them.
func (s *Store) DropShapes(ctx context.Context, numbers []int64) error {
	if s.mode == Together {
		return s.ended(ctx)
	}
	return s.write(ctx, func(batch *pgx.Batch) { batch.Queue(`DELETE FROM shapes WHERE number = ANY ($1)`, numbers) })
}

// Key implements store.Store. If there is a key, it succeeds on a read-only store too.
func (s *Store) Key(ctx context.Context, fresh []byte) ([]byte, error) {
	key, err := readOne(ctx, s, scalar[[]byte], selectKey)
	if err != nil || len(key) > 0 || len(fresh) == 0 {
		return key, err
	}
	if err := s.write(ctx, func(batch *pgx.Batch) {
		batch.Queue(`INSERT INTO signing_key VALUES (1, $1) ON CONFLICT DO NOTHING`, fresh)
	}); err != nil {
		return nil, err
	}
	return readOne(ctx, s, scalar[[]byte], selectKey)
}

// SetKey implements store.Store.
func (s *Store) SetKey(ctx context.Context, key []byte) error {
	return s.write(ctx, func(batch *pgx.Batch) {
		batch.Queue(`INSERT INTO signing_key VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET secret = excluded.secret`, key)
	})
}
