package repository

import (
	"context"
	"hash/crc32"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	// idBlock is how many ids a run reserves at once.
	idBlock = 1 << 20
	// idSequences is how many sequences all the worlds share, so that they take no more room as names come and go.
	// Which one a name has must never change.
	idSequences = 4096
)

// IDs is the reservation under which one run of a world gives out the ids of entities and timers. No id is shown before
// the store has it reserved, and each run of a name begins above all that earlier runs reserved. So an id keeps its
// meaning after a crash or a rollback, and in a new world of the same name.
type IDs struct {
	// First is the lowest id that the run may give out.
	First uint64

	store    store.Store
	sequence int64
	limit    uint64 // The ids below this are reserved.
}

// ReserveIDs comes before a run of any world, saved or not. The snapshot is nil if the world is new.
func (a *Repository) ReserveIDs(ctx context.Context, name tick.WorldID, snapshot *tick.Snapshot) (*IDs, error) {
	ids := &IDs{store: a.store, sequence: int64(crc32.ChecksumIEEE([]byte(name.String())) % idSequences)}
	var from uint64
	if snapshot != nil {
		// A save that was imported comes without its sequence, and its last run may have gone on after it.
		from = max(snapshot.Header.NextEntity, uint64(snapshot.Header.LastTimer)) + idBlock
	}
	if err := ids.Extend(ctx, from); err != nil {
		return nil, err
	}
	ids.First = ids.limit - idBlock
	return ids, nil
}

// Covers reports whether all the ids below next are reserved.
func (ids *IDs) Covers(next uint64) bool { return next <= ids.limit }

// Extend reserves all the ids below next, and a block more.
func (ids *IDs) Extend(ctx context.Context, next uint64) error {
	first, err := ids.store.Reserve(ctx, ids.sequence, int64(next), idBlock)
	if err == nil {
		ids.limit = uint64(first) + idBlock
	}
	return err
}
