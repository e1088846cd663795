package export

import (
	"cmp"
	"context"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// fill puts an import into a store, once it has been read and resolved.
func (im *importer) fill(ctx context.Context, put store.Visitor) error {
	im.total = im.done + int64(im.summary.Entities+im.summary.Links+im.bans+im.summary.Posts)
	if im.key != nil {
		if err := put.Key(im.key); err != nil {
			return err
		}
	}
	for i, text := range im.shapes {
		if err := put.Shape(store.Shape{Number: int64(i + 1), Text: text}); err != nil {
			return err
		}
	}
	err := im.eachWorld(ctx, func(w *worldDraft) error { return im.fillWorld(ctx, put, w) })
	if err != nil {
		return err
	}
	err = im.eachCharacter(ctx, func(ch *characterDraft) error {
		return cmp.Or(im.fillCharacter(put, ch), im.advance(ctx, len(ch.entities)))
	})
	if err != nil {
		return err
	}
	if err := fillFrom(ctx, im, &im.staged.links, put.Link); err != nil {
		return err
	}
	if err := fillFrom(ctx, im, &im.staged.bans, put.Ban); err != nil {
		return err
	}
	return fillFrom(ctx, im, &im.staged.posts, put.Post)
}

// fillFrom stores each record of a sorter as it is.
func fillFrom[T any](ctx context.Context, im *importer, from *sorter[T], put func(T) error) error {
	return from.each(ctx, func(_ string, record T) error {
		return cmp.Or(put(record), im.advance(ctx, 1))
	})
}

// fillWorld stores a world. Each row gets the entities that share a home and a block of ids.
func (im *importer) fillWorld(ctx context.Context, put store.Visitor, w *worldDraft) error {
	if err := im.linkWorld(ctx, w); err != nil {
		return err
	}
	record := store.WorldRecord{Name: w.name, Serial: 1, Header: codec.EncodeHeader(w.header)}
	if err := put.World(record); err != nil {
		return err
	}
	slices.SortFunc(w.entities, func(a, b entityDraft) int {
		return cmp.Or(cmp.Compare(a.home, b.home), cmp.Compare(a.id, b.id))
	})
	rest := w.entities
	for len(rest) > 0 {
		first := rest[0]
		count := 1
		for count < len(rest) && rest[count].home == first.home && rest[count].block() == first.block() {
			count++
		}
		entities, err := im.decode(rest[:count])
		if err != nil {
			return err
		}
		rest = rest[count:]
		if first.id == worldEntity {
			count-- // Progress does not count the resources as an entity.
		}
		row := store.Row{Home: first.home, Block: first.block(), Data: im.codec.EncodeEntities(entities)}
		if err := cmp.Or(put.Row(w.name, row), im.advance(ctx, count)); err != nil {
			return err
		}
	}
	marker := im.codec.EncodeEntities(nil)
	for _, s := range w.made {
		home := codec.Home(tick.Place{Sector: s, Placed: true})
		row := store.Row{Home: home, Block: codec.MadeBlock, Data: marker}
		if err := cmp.Or(put.Row(w.name, row), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (e entityDraft) block() int64 { return int64(e.id / tick.BlockSize) }

// fillCharacter stores a character. It orders the entities as a world does: breadth first, and
// siblings by id.
func (im *importer) fillCharacter(put store.Visitor, ch *characterDraft) error {
	children := map[uint64][]entityDraft{}
	for _, e := range ch.entities {
		children[e.parent] = append(children[e.parent], e)
	}
	tree := children[0]
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i].id]...)
	}
	entities, err := im.decode(tree)
	if err != nil {
		return err
	}
	character := tick.Character{Instance: ch.instance, Now: ch.now, Entities: entities}
	if err := im.migrateCharacter(ch.player, &character); err != nil {
		return atLine(ch.headLine, err)
	}
	data := im.codec.EncodeCharacter(character)
	return put.Character(store.Character{Player: ch.player, Version: 1, Holder: ch.holder, Data: data})
}

func (im *importer) decode(drafts []entityDraft) ([]tick.Entity, error) {
	entities := make([]tick.Entity, 0, len(drafts))
	for _, d := range drafts {
		one, err := im.codec.DecodeEntities(d.row)
		if err != nil {
			return nil, atLine(d.line, err)
		}
		entities = append(entities, one...)
	}
	return entities, nil
}
