package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/s2"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

const (
	fenceJournals = `SELECT count(fence($1, kind, key)) FROM unnest($2::bytea[], $3::bytea[]) AS c (kind, key)`

	addEntries = `INSERT INTO journals (world, number, data) SELECT w.id, c.number, c.data
		FROM unnest($1::bytea[], $2::bytea[], $3::bigint[], $4::bytea[]) AS c (kind, key, number, data)
		CROSS JOIN LATERAL (SELECT id FROM worlds WHERE kind = c.kind AND key = c.key OFFSET 0) AS w
		WHERE c.data IS NOT NULL
		ON CONFLICT DO NOTHING`

	dropEntries = `DELETE FROM journals
		WHERE world = (SELECT id FROM worlds WHERE kind = $1 AND key = $2) AND number < $3`
)

// WriteJournals implements store.Journals. It is committed, so it also survives a loss of power.
func (s *Store) WriteJournals(ctx context.Context, changes []store.JournalChange) error {
	kinds := byteaColumn(changes, func(c store.JournalChange) string { return c.World.Kind })
	keys := byteaColumn(changes, func(c store.JournalChange) string { return c.World.Key })
	numbers := column(changes, func(c store.JournalChange) int64 { return c.Number })
	data := column(changes, func(c store.JournalChange) []byte { return compress(c.Data) })
	node := s.node.Load()
	err := s.write(ctx, func(batch *pgx.Batch) {
		if s.mode == Together {
			batch.Queue(fenceJournals, node, kinds, keys)
		}
		batch.Queue(addEntries, kinds, keys, numbers, data)
		for i, change := range changes {
			if change.DropBelow == 0 {
				continue
			}
			below := change.DropBelow
			if change.Data != nil {
				below = min(below, change.Number) // The change's own entry has been added already.
			}
			batch.Queue(dropEntries, kinds[i], keys[i], below)
		}
	})
	switch {
	case isRefusedWith(err, codeEvicted):
		return store.ErrEvicted
	case isRefusedWith(err, codeUnclaimed):
		return fmt.Errorf("a journal's world is not this node's: %w", store.ErrConflict)
	}
	return err
}

// compress shortens an entry, which PostgreSQL would do only for a large one. Players repeat their inputs.
func compress(data []byte) []byte {
	if data == nil {
		return nil
	}
	return s2.Encode(nil, data)
}

// SyncJournals implements store.Journals.
func (s *Store) SyncJournals(ctx context.Context) error { return s.checkOpen(ctx) }

// JournalsAreLocal implements store.Journals.
func (*Store) JournalsAreLocal() bool { return false }

// Journal implements store.Journals.
func (s *Store) Journal(ctx context.Context, name tick.WorldID) ([]store.JournalEntry, error) {
	const query = `SELECT number, data FROM journals
		WHERE world = (SELECT id FROM worlds WHERE kind = $1 AND key = $2) ORDER BY number`
	columns := func(e *store.JournalEntry) []any { return []any{&e.Number, &e.Data} }
	entries, err := sqlstore.ReadAll(ctx, database{s}, columns, query, name.Kind, name.Key)
	for i := range entries {
		// A damaged entry is left empty. A replay ends at the gap, and later entries still get new numbers.
		entries[i].Data, _ = s2.Decode(nil, entries[i].Data)
	}
	return entries, err
}

// Journaled implements store.Journals.
func (s *Store) Journaled(ctx context.Context) ([]tick.WorldID, error) {
	const query = `SELECT kind, key FROM worlds WHERE id IN (SELECT world FROM journals) ORDER BY kind, key`
	columns := func(name *tick.WorldID) []any { return []any{&name.Kind, &name.Key} }
	names, err := sqlstore.ReadAll(ctx, database{s}, columns, query)
	if isRefusedWith(err, codeUndefinedTable) {
		return nil, nil // A store that is only read may be of an older format.
	}
	return names, err
}

// KeepJournal implements store.Journals.
func (s *Store) KeepJournal(ctx context.Context, name tick.WorldID, recording []byte) (string, error) {
	return "the table orrery.kept_journals", s.write(ctx, func(batch *pgx.Batch) {
		batch.Queue(`INSERT INTO kept_journals (kind, key, recording) VALUES ($1, $2, $3)`,
			[]byte(name.Kind), []byte(name.Key), recording)
		batch.Queue(`DELETE FROM kept_journals WHERE id IN (
			SELECT id FROM (
				SELECT id, row_number() OVER newest AS place, sum(octet_length(recording)) OVER newest AS bytes
				FROM kept_journals WINDOW newest AS (ORDER BY id DESC)
			) AS kept WHERE place > $1 OR place > 1 AND bytes > $2)`, store.MaxKeptJournals, store.MaxKeptJournalBytes)
	})
}

// ScrubJournals implements store.Journals. PostgreSQL's own vacuum clears away deleted rows.
func (s *Store) ScrubJournals(ctx context.Context) error {
	return database{s}.Write(ctx, `DELETE FROM kept_journals`)
}
