package memory

import (
	"bytes"
	"context"

	"github.com/orrery/orrery/internal/storage/store"
)

func (m *memoryStore) Certificate(ctx context.Context, name string) (data []byte, err error) {
	err = m.read(ctx, func() { data = m.certificates[name] })
	return data, err
}

func (m *memoryStore) SwapCertificate(ctx context.Context, name string, old, next []byte) error {
	return m.write(ctx, func() error {
		stored, found := m.certificates[name]
		if found && !bytes.Equal(stored, old) && !bytes.Equal(stored, next) {
			return store.ErrConflict
		}
		m.certificates[name] = next
		return nil
	})
}
