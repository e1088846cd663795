package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
)

// KeepJournal deletes the oldest journals that it has kept, once it has more than these.
const (
	MaxKeptJournals     = 100
	MaxKeptJournalBytes = 1 << 30
)

// Journals is the part of a store that holds each running world's journal: a list of numbered entries,
// from which the world can be replayed after a crash. No scan, backup or export has a journal, and
// Replace deletes them all.
type Journals interface {
	// WriteJournals applies changes in one write. They then survive the end of the process. After an
	// error, either all of them have been applied or none has.
	WriteJournals(ctx context.Context, changes []JournalChange) error
	// SyncJournals returns once all that has been written would survive a loss of power.
	SyncJournals(ctx context.Context) error
	// JournalsAreLocal reports whether a write only hands bytes to the operating system, and so takes
	// microseconds.
	JournalsAreLocal() bool
	// Journal returns a world's entries, in order of number.
	Journal(ctx context.Context, name tick.WorldID) ([]JournalEntry, error)
	// Journaled lists the worlds that have a journal, in order of kind and key.
	Journaled(ctx context.Context) ([]tick.WorldID, error)
	// KeepJournal stores a recording for the operator to look at, and says where that is.
	KeepJournal(ctx context.Context, name tick.WorldID, recording []byte) (where string, err error)
	// ScrubJournals deletes the kept journals, and what is left in files of deleted entries.
	ScrubJournals(ctx context.Context) error
}

// JournalEntry is one entry of a world's journal.
type JournalEntry struct {
	Number int64 // It is higher than that of any other entry. A write may be tried again, and adds it once.
	Data   []byte
}

// JournalChange deletes a world's entries whose numbers are below DropBelow. It then adds an entry,
// unless Data is nil. A store may ignore the entries of a world that it has no save of.
type JournalChange struct {
	World     tick.WorldID
	DropBelow int64
	JournalEntry
}

// JournalTable holds journals in memory. No world in it has an empty list.
type JournalTable map[tick.WorldID][]JournalEntry

// Apply makes a change, and returns by how many bytes the entries' data has grown. A list that has
// been read from the table stays as it was.
func (t JournalTable) Apply(change JournalChange) (growth int64) {
	entries := t[change.World]
	dropped := 0
	for dropped < len(entries) && entries[dropped].Number < change.DropBelow {
		growth -= int64(len(entries[dropped].Data))
		dropped++
	}
	if dropped > 0 {
		entries = slices.Clone(entries[dropped:]) // This lets the dropped data be collected.
	}
	isRetry := len(entries) > 0 && entries[len(entries)-1].Number >= change.Number
	if change.Data != nil && !isRetry {
		entries = append(entries, change.JournalEntry)
		growth += int64(len(change.Data))
	}
	t[change.World] = entries
	if len(entries) == 0 {
		delete(t, change.World)
	}
	return growth
}

// Names lists the worlds in order of kind and key.
func (t JournalTable) Names() []tick.WorldID {
	return slices.SortedFunc(maps.Keys(t), func(a, b tick.WorldID) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Key, b.Key))
	})
}
