package repository

import (
	"context"
	"math"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// Codec returns a codec that has the store's numbers for the game's shapes.
func (r *Repository) Codec() *codec.Codec { return r.codec.Load() }

// Stored returns what the store had of the world when it was loaded. The Serial is 0 if it had nothing.
func (w *WorldSaves) Stored() store.WorldRecord {
	return store.WorldRecord{Name: w.name, Serial: w.serial, Header: w.header}
}

// Journal reads the journal that an earlier run of the world has left.
func (w *WorldSaves) Journal(ctx context.Context) ([]store.JournalEntry, error) {
	if w.serial == 0 {
		return nil, nil // A journal begins only once its world has been saved.
	}
	return w.repo.store.Journal(ctx, w.name)
}

// AddToJournal adds an entry to the journal that an earlier run has left.
func (w *WorldSaves) AddToJournal(ctx context.Context, entry store.JournalEntry) error {
	change := store.JournalChange{World: w.name, JournalEntry: entry}
	return w.repo.store.WriteJournals(ctx, []store.JournalChange{change})
}

// DeleteJournal deletes a world's journal.
func (r *Repository) DeleteJournal(ctx context.Context, name tick.WorldID) error {
	return r.store.WriteJournals(ctx, []store.JournalChange{{World: name, DropBelow: math.MaxInt64}})
}

// KeepJournal stores a journal for the operator, and says where. recording is given the store's shapes.
func (r *Repository) KeepJournal(
	ctx context.Context, name tick.WorldID, recording func(shapes map[int64]string) []byte,
) (where string, err error) {
	shapes, err := r.store.Shapes(ctx)
	if err != nil {
		return "", err
	}
	texts := map[int64]string{}
	for _, shape := range shapes {
		texts[shape.Number] = shape.Text
	}
	return r.store.KeepJournal(ctx, name, recording(texts))
}

// ScrubJournals is store.Journals.ScrubJournals.
func (r *Repository) ScrubJournals(ctx context.Context) error { return r.store.ScrubJournals(ctx) }
