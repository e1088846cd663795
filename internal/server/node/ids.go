package node

import (
	"errors"
	"log/slog"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/store"
)

// reserveIDs comes just before a run starts. If it reports false, the room has ended.
func (r *room) reserveIDs(config *world.Config) bool {
	err := r.insist("ids could not be reserved", func() (err error) {
		r.ids, err = r.node.archive.ReserveIDs(r.saving, r.place.ID, config.Snapshot)
		return err
	})
	if err != nil {
		r.end(players.Unloaded)
		return false
	}
	config.FirstID = r.ids.First
	return true
}

// coverIDs holds up a tick that has used more ids than the run has reserved, until the store has reserved them.
func (r *room) coverIDs(out *tick.Out) error {
	if r.ids.Covers(out.NextID) {
		return nil
	}
	return r.insist("ids could not be reserved", func() error { return r.ids.Extend(r.saving, out.NextID) })
}

// insist tries a write until it succeeds, the store is found damaged, or the room may no longer wait for the store.
func (r *room) insist(complaint string, write func() error) error {
	return retry(r.saving, write, func(err error) bool {
		r.node.log.Limited(slog.LevelError, complaint, r.id.Kind, "world", r.id.String(), "error", err)
		return !errors.Is(err, store.ErrDamaged)
	})
}
