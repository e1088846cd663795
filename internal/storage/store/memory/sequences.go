package memory

import (
	"context"
)

func (m *memoryStore) Reserve(ctx context.Context, sequence, from, count int64) (first int64, err error) {
	err = m.write(ctx, func() error {
		first = max(m.sequences[sequence], from)
		m.sequences[sequence] = first + count
		return nil
	})
	return first, err
}
