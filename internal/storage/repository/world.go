package repository

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// WorldSaves is one run of a world, as the store sees it. One goroutine owns it, but any may call Sectors.
type WorldSaves struct {
	archive *Repository
	kind    *rules.Kind
	name    tick.WorldID
	serial  int64 // of the save that this run started from

	// offered holds the stored posts that the world has been given, until the save that takes them is committed.
	offered map[tick.Seat]map[string]bool
	routed  uint64 // The number of the last save whose posts have been given their final addresses.
}

// Load starts a run of a saved kind of world. The snapshot is nil if the world is new.
func (a *Repository) Load(ctx context.Context, kind *rules.Kind, key string) (*WorldSaves, *tick.Snapshot, error) {
	w := &WorldSaves{archive: a, kind: kind, name: tick.WorldID{Kind: kind.Name, Key: key}, offered: map[tick.Seat]map[string]bool{}}
	stored, rows, err := a.store.World(ctx, w.name)
	w.serial = stored.Serial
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
		entities, err := decode(ctx, a, (*codec.Codec).DecodeEntities, row.Data)
		if err != nil {
			return nil, nil, err
		}
		snapshot.Entities = append(snapshot.Entities, entities...)
	}
	return w, snapshot, nil
}

// Sectors loads sectors in one query, and keeps their order. One that cannot be read is left out, so that it stays
// unloaded and is never written over; unreadable says why.
func (w *WorldSaves) Sectors(ctx context.Context, sectors []tick.Sector) (loaded []tick.SectorContents, unreadable, err error) {
	homes := make([]int64, len(sectors))
	for i, sector := range sectors {
		homes[i] = homeOf(sector)
	}
	rows, err := w.archive.store.Rows(ctx, w.name, homes)
	if err != nil {
		return nil, nil, err
	}
	byHome := map[int64][]store.Row{}
	for _, row := range rows {
		byHome[row.Home] = append(byHome[row.Home], row)
	}
	for i, sector := range sectors {
		if contents, err := w.decodeSector(ctx, sector, byHome[homes[i]]); err != nil {
			unreadable = errors.Join(unreadable, fmt.Errorf("sector %d,%d: %w", sector.X, sector.Y, err))
		} else {
			loaded = append(loaded, contents)
		}
	}
	return loaded, unreadable, nil
}

func homeOf(sector tick.Sector) int64 { return codec.Home(tick.Place{Sector: sector, Placed: true}) }

func (w *WorldSaves) decodeSector(ctx context.Context, sector tick.Sector, rows []store.Row) (tick.SectorContents, error) {
	contents := tick.SectorContents{Sector: sector}
	for _, row := range rows {
		entities, err := decode(ctx, w.archive, (*codec.Codec).DecodeEntities, row.Data)
		if err != nil {
			return contents, err
		}
		contents.Entities, contents.Generated = append(contents.Entities, entities...), contents.Generated || row.Block == codec.MadeBlock
	}
	return contents, nil
}

// Commit writes a save. Unless the error is store.ErrConflict, it is to be called again with the same one. It turns the
// save's posts that are for nobody into their returns.
func (w *WorldSaves) Commit(ctx context.Context, s *tick.Save) error {
	if err := w.routeAll(ctx, s); err != nil {
		return err
	}
	if err := w.archive.store.Commit(ctx, w.change(s)); err != nil {
		return err
	}
	for _, id := range s.HandledPosts {
		for _, offered := range w.offered {
			delete(offered, id)
		}
	}
	for _, holding := range s.Characters {
		if holding.Leaving {
			delete(w.offered, holding.Seat)
		}
	}
	return nil
}

func (w *WorldSaves) change(s *tick.Save) store.Change {
	coder := w.archive.codec.Load()
	change := store.Change{Taken: s.HandledPosts, World: &store.WorldChange{
		WorldRecord: store.WorldRecord{Name: w.name, Serial: w.serial + int64(s.Number), Header: codec.EncodeHeader(s.Header)},
		Delete:      s.Delete,
	}}
	for _, row := range s.Rows {
		stored := store.Row{Home: codec.Home(row.Home), Block: int64(row.Block)}
		if len(row.Entities) > 0 {
			stored.Data = coder.EncodeEntities(row.Entities)
		}
		change.World.Rows = append(change.World.Rows, stored)
	}
	for _, sector := range s.Generated {
		change.World.Rows = append(change.World.Rows, store.Row{Home: homeOf(sector), Block: codec.MadeBlock, Data: coder.EncodeEntities(nil)})
	}
	for _, h := range s.Characters {
		stored := store.Character{Player: h.Player, Version: h.Character.Version, Data: coder.EncodeCharacter(h.Character)}
		stored.Holder = w.name
		if h.Leaving {
			stored.Holder = h.To
		}
		change.Characters = append(change.Characters, stored)
	}
	for _, post := range s.Posts {
		change.Posts = append(change.Posts, w.archive.encodePost(post))
	}
	return change
}
