package repository

import (
	"context"
	"hash/crc32"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	// idsPerReservation is how many ids a run reserves at once.
	idsPerReservation = 1 << 20
	// idSequences is how many sequences all the worlds share. The number is fixed, so the table
	// does not grow as worlds come and go. The sequence that a world's name maps to must never
	// change.
	idSequences = 4096
)

// IDs is the reservation from which one run of a world gives out the ids of entities and timers. No
// id is shown before the store has reserved it, and each run of a world starts above all that its
// earlier runs reserved. So an id keeps its meaning after a crash or a rollback, and in a new world
// of the same name.
type IDs struct {
	// First is the lowest id that the run may give out.
	First uint64

	store    store.Store
	sequence int64
	limit    uint64 // The ids below this are reserved.
}

// ReserveIDs must be called before any world runs, saved or not. The snapshot is nil if the world
// is new.
func (r *Repository) ReserveIDs(ctx context.Context, name tick.WorldID, snapshot *tick.Snapshot) (*IDs, error) {
	sequence := crc32.ChecksumIEEE([]byte(name.String())) % idSequences
	ids := &IDs{store: r.store, sequence: int64(sequence)}
	var from uint64
	if snapshot != nil {
		// An imported save comes without its sequence, and the run that made it may have given out
		// more ids afterwards. So skip one whole reservation.
		from = max(snapshot.Header.NextEntity, uint64(snapshot.Header.LastTimer)) + idsPerReservation
	}
	if err := ids.Extend(ctx, from); err != nil {
		return nil, err
	}
	ids.First = ids.limit - idsPerReservation
	return ids, nil
}

// Covers reports whether all the ids below next are reserved.
func (ids *IDs) Covers(next uint64) bool { return next <= ids.limit }

// Extend reserves all the ids below next, and idsPerReservation more.
func (ids *IDs) Extend(ctx context.Context, next uint64) error {
	first, err := ids.store.Reserve(ctx, ids.sequence, int64(next), idsPerReservation)
	if err == nil {
		ids.limit = uint64(first) + idsPerReservation
	}
	return err
}
