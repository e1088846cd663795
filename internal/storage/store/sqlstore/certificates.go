package sqlstore

import (
	"bytes"
	"context"

	"github.com/orrery/orrery/internal/storage/store"
)

// Certificate implements store.Store.
func (s Shared) Certificate(ctx context.Context, name string) ([]byte, error) {
	return ReadOne(ctx, s.db, Scalar[[]byte], `SELECT data FROM certificates WHERE name = $1`, name)
}

// SwapCertificate implements store.Store.
func (s Shared) SwapCertificate(ctx context.Context, name string, old, next []byte) error {
	const swap = `INSERT INTO certificates (name, data) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET data = excluded.data WHERE certificates.data = $3`
	if err := s.db.Write(ctx, swap, name, Blob(next), Blob(old)); err != nil {
		return err
	}
	stored, err := s.Certificate(ctx, name)
	if err == nil && !bytes.Equal(stored, next) {
		return store.ErrConflict
	}
	return err
}
