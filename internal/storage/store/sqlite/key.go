package sqlite

import "context"

// Key implements store.Store. If there is a key, it succeeds on a read-only store too.
func (s *Store) Key(ctx context.Context, fresh []byte) ([]byte, error) {
	key, err := readOne(ctx, s, scalar[[]byte], selectKey)
	if err != nil || len(key) > 0 || len(fresh) == 0 {
		return key, err
	}
	if err := s.write(ctx, func(c *conn) error {
		return c.exec(`INSERT INTO signing_key (id, secret) VALUES (1, $1) ON CONFLICT DO NOTHING`, fresh)
	}); err != nil {
		return nil, err
	}
	return readOne(ctx, s, scalar[[]byte], selectKey)
}

// SetKey implements store.Store.
func (s *Store) SetKey(ctx context.Context, key []byte) error {
	return s.write(ctx, func(c *conn) error {
		return c.exec(`INSERT INTO signing_key (id, secret) VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET secret = excluded.secret`, key)
	})
}
