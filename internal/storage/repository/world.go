package repository

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// WorldSaves loads and saves for one run of a world. One goroutine owns it, but any goroutine may
// call Sectors.
type WorldSaves struct {
	repo   *Repository
	kind   *rules.Kind
	name   tick.WorldID
	serial int64  // This is the serial of the save that the run started from.
	header []byte // This is that save's header.

	// offered holds the ids of the stored posts that the world has been given, by seat. An id stays
	// until the save that handles its post is committed.
	offered map[tick.Seat]map[string]bool
	// routed is the number of the last save whose posts have been given their final addresses.
	routed uint64
	// quarantined has the players whom the quarantine names in the last committed save.
	quarantined map[string]bool
}

// Load starts a run of a saved kind of world. The snapshot is nil if the world is new.
func (r *Repository) Load(ctx context.Context, kind *rules.Kind, key string) (*WorldSaves, *tick.Snapshot, error) {
	w := &WorldSaves{
		repo:    r,
		kind:    kind,
		name:    tick.WorldID{Kind: kind.Name, Key: key},
		offered: map[tick.Seat]map[string]bool{},
	}
	stored, rows, err := r.store.World(ctx, w.name)
	w.serial = stored.Serial
	w.header = stored.Header
	if err != nil || w.serial == 0 {
		return w, nil, err
	}
	snapshot := &tick.Snapshot{}
	snapshot.Header, err = codec.DecodeHeader(stored.Header)
	if err != nil {
		return nil, nil, err
	}
	if err := checkKind(kind, snapshot.Header); err != nil {
		return nil, nil, err
	}
	for _, row := range rows {
		entities, err := decode(ctx, r, (*codec.Codec).DecodeEntities, row.Data)
		if err != nil {
			return nil, nil, err
		}
		snapshot.Entities = append(snapshot.Entities, entities...)
	}
	w.quarantined = world.QuarantinedPlayers(snapshot.Entities)
	return w, snapshot, nil
}

// Sectors loads sectors in one query, and returns them in the order given. A sector that cannot be
// decoded is left out, so that it stays unloaded and is never overwritten. unreadable says why.
func (w *WorldSaves) Sectors(
	ctx context.Context, sectors []tick.Sector,
) (loaded []tick.SectorContents, unreadable, err error) {
	homes := make([]int64, len(sectors))
	for i, sector := range sectors {
		homes[i] = homeOf(sector)
	}
	rows, err := w.repo.store.Rows(ctx, w.name, homes)
	if err != nil {
		return nil, nil, err
	}
	byHome := map[int64][]store.Row{}
	for _, row := range rows {
		byHome[row.Home] = append(byHome[row.Home], row)
	}
	for i, sector := range sectors {
		contents, err := w.decodeSector(ctx, sector, byHome[homes[i]])
		if err != nil {
			unreadable = errors.Join(unreadable, fmt.Errorf("sector %d,%d: %w", sector.X, sector.Y, err))
		} else {
			loaded = append(loaded, contents)
		}
	}
	return loaded, unreadable, nil
}

func homeOf(sector tick.Sector) int64 { return codec.Home(tick.Place{Sector: sector, Placed: true}) }

func (w *WorldSaves) decodeSector(
	ctx context.Context, sector tick.Sector, rows []store.Row,
) (tick.SectorContents, error) {
	contents := tick.SectorContents{Sector: sector}
	for _, row := range rows {
		entities, err := decode(ctx, w.repo, (*codec.Codec).DecodeEntities, row.Data)
		if err != nil {
			return contents, err
		}
		contents.Entities = append(contents.Entities, entities...)
		if row.Block == codec.MadeBlock {
			contents.Generated = true
		}
	}
	return contents, nil
}

// Commit writes a save. After any error but store.ErrConflict, it must be called again with the
// same save. It changes the save in place: each post to an unknown player becomes a returned post.
func (w *WorldSaves) Commit(ctx context.Context, s *tick.Save) error {
	if err := w.routeAll(ctx, s); err != nil {
		return err
	}
	change := w.change(s)
	quarantined := w.quarantinedAfter(s)
	w.addErasures(&change, quarantined)
	if err := w.repo.store.Commit(ctx, change); err != nil {
		return err
	}
	w.quarantined = quarantined
	for _, id := range s.HandledPosts {
		for _, offered := range w.offered {
			delete(offered, id)
		}
	}
	for _, held := range s.Characters {
		if held.Leaving {
			delete(w.offered, held.Seat)
		}
	}
	return nil
}

// change encodes a save for the store.
func (w *WorldSaves) change(s *tick.Save) store.Change {
	coder := w.repo.codec.Load()
	record := store.WorldRecord{
		Name:   w.name,
		Serial: w.serial + int64(s.Number),
		Header: codec.EncodeHeader(s.Header),
	}
	change := store.Change{
		World: &store.WorldChange{WorldRecord: record, Delete: s.Delete},
		Taken: s.HandledPosts,
	}
	for _, row := range s.Rows {
		stored := store.Row{Home: codec.Home(row.Home), Block: int64(row.Block)}
		if len(row.Entities) > 0 {
			stored.Data = coder.EncodeEntities(row.Entities)
		}
		change.World.Rows = append(change.World.Rows, stored)
	}
	for _, sector := range s.Generated {
		marker := store.Row{Home: homeOf(sector), Block: codec.MadeBlock, Data: coder.EncodeEntities(nil)}
		change.World.Rows = append(change.World.Rows, marker)
	}
	for _, h := range s.Characters {
		stored := store.Character{
			Player:     h.Player,
			Version:    h.Character.Version,
			Holder:     w.name,
			KeptPieces: h.KeptPieces,
		}
		stored.Data, stored.Piece = coder.EncodeHeld(&h)
		if h.Leaving {
			stored.Holder = h.To
		}
		change.Characters = append(change.Characters, stored)
	}
	for _, post := range s.Posts {
		change.Posts = append(change.Posts, w.repo.encodePost(post))
	}
	return change
}
