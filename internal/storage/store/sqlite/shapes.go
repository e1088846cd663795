package sqlite

import (
	"context"
)

// AddShapes implements store.Store. If no text is new, it succeeds on a read-only store too.
func (s *Store) AddShapes(ctx context.Context, texts []string) error {
	texts, err := s.UnnumberedShapes(ctx, texts)
	if err != nil || len(texts) == 0 {
		return err
	}
	// ON CONFLICT would use up a number for each text that already has one.
	return writeEach(ctx, s, `INSERT INTO shapes (text)
		SELECT $1 WHERE NOT EXISTS (SELECT 1 FROM shapes WHERE text = $1)`, texts)
}

// DropShapes implements store.Store.
func (s *Store) DropShapes(ctx context.Context, numbers []int64) error {
	return writeEach(ctx, s, `DELETE FROM shapes WHERE number = $1`, numbers)
}

func writeEach[T any](ctx context.Context, s *Store, query string, values []T) error {
	return s.write(ctx, func(c *conn) error {
		for _, value := range values {
			if err := c.exec(query, value); err != nil {
				return err
			}
		}
		return nil
	})
}
