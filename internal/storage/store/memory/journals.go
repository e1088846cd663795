package memory

import (
	"context"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

func (m *memoryStore) WriteJournals(ctx context.Context, changes []store.JournalChange) error {
	return m.write(ctx, func() error {
		for _, change := range changes {
			m.journals.Apply(change)
		}
		return nil
	})
}

func (m *member) WriteJournals(ctx context.Context, changes []store.JournalChange) error {
	return m.transact(ctx, func(c *Cluster) error {
		for _, change := range changes {
			if err := c.fence(m.self, &change.World); err != nil {
				return err
			}
		}
		return m.memoryStore.WriteJournals(ctx, changes)
	})
}

func (m *memoryStore) SyncJournals(ctx context.Context) error { return m.checkOpen(ctx) }

func (*memoryStore) JournalsAreLocal() bool { return true }

func (*member) JournalsAreLocal() bool { return false }

func (m *memoryStore) Journal(ctx context.Context, name tick.WorldID) (entries []store.JournalEntry, err error) {
	err = m.read(ctx, func() { entries = slices.Clip(m.journals[name]) })
	return entries, err
}

func (m *memoryStore) Journaled(ctx context.Context) (names []tick.WorldID, err error) {
	err = m.read(ctx, func() { names = m.journals.Names() })
	return names, err
}

// KeepJournal keeps nothing, since no operator can look into this store.
func (m *memoryStore) KeepJournal(ctx context.Context, _ tick.WorldID, _ []byte) (string, error) {
	return "nowhere", m.checkOpen(ctx)
}

func (m *memoryStore) ScrubJournals(ctx context.Context) error { return m.checkOpen(ctx) }
