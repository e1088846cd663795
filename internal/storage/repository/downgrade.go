package repository

import (
	"context"
	"fmt"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// A downgrade makes a store that a later build of the game has written fit this build again.

// PlanDowngrade reports what Downgrade would change. It only reads the store.
func PlanDowngrade(ctx context.Context, compiled *rules.Game, s store.Store) (*DowngradeReport, error) {
	b := &downgrade{repo: &Repository{rules: compiled, store: s}}
	journaled, err := s.Journaled(ctx)
	if err != nil {
		return nil, err
	}
	b.report.Journals = len(journaled)
	return &b.report, b.run(ctx)
}

// Downgrade rewrites the store in one transaction. No server may be using it. It returns the
// conversions that this build's next start will pass to a Copier.
func Downgrade(ctx context.Context, compiled *rules.Game, s store.Store) (conversions string, err error) {
	b := &downgrade{repo: &Repository{rules: compiled, store: s}}
	if err := b.repo.StoreShapes(ctx); err != nil {
		return "", err
	}
	kept := map[int64]string{}
	// The scan has its own connection, and so sees the contents from before the replacement.
	err = s.Replace(ctx, true, func(put store.Visitor) error {
		putShape := put.Shape
		put.Shape = func(shape store.Shape) error {
			kept[shape.Number] = shape.Text
			return putShape(shape)
		}
		b.put = &put
		return b.run(ctx)
	})
	if err != nil {
		return "", err
	}
	return codec.NewCodec(&compiled.Catalogue, kept).Conversions(), nil
}

// downgrade is one pass over a store.
type downgrade struct {
	repo   *Repository
	put    *store.Visitor // This receives the new contents. It is nil if nothing is to be written.
	coder  codec.Downgrade
	report DowngradeReport
}

func (b *downgrade) run(ctx context.Context) error {
	if err := b.readShapes(ctx); err != nil {
		return err
	}
	visit := store.Visitor{
		World:     b.world,
		Row:       b.row,
		Character: b.character,
		Post:      func(post store.Post) error { return b.post(ctx, post) },
	}
	if b.put != nil {
		visit.Link = b.put.Link
		visit.Ban = b.put.Ban
	}
	return b.repo.store.Scan(ctx, visit)
}

// readShapes makes the codec, and keeps the shapes that this build can read.
func (b *downgrade) readShapes(ctx context.Context) error {
	shapes, err := b.repo.store.Shapes(ctx)
	if err != nil {
		return err
	}
	texts := map[int64]string{}
	for _, shape := range shapes {
		texts[shape.Number] = shape.Text
	}
	b.coder = codec.NewDowngrade(&b.repo.rules.Catalogue, texts, b.report.note)
	for _, shape := range shapes {
		if b.put == nil || b.coder.Later[shape.Number] {
			continue
		}
		if err := b.put.Shape(shape); err != nil {
			return err
		}
	}
	return nil
}

// isLater reports whether a world is of a kind that this build has never had.
func (b *downgrade) isLater(name tick.WorldID) bool {
	_, err := b.repo.rules.Kind(name.Kind)
	return err != nil && !b.repo.rules.Catalogue.Retired[name.Kind]
}

func (b *downgrade) world(w store.WorldRecord) error {
	b.report.begin(inWorlds)
	if b.isLater(w.Name) {
		b.report.note(fmt.Sprintf("the worlds of the kind %q are deleted, with everything in them", w.Name.Kind))
		return nil
	}
	kind, kindErr := b.repo.rules.Kind(w.Name.Kind)
	header, headerErr := codec.DecodeHeader(w.Header)
	if kindErr == nil && headerErr == nil && !kind.Unsaved {
		if header.Persistent && !kind.Persistent {
			b.report.note(fmt.Sprintf("the worlds of the kind %q are no longer Persistent, "+
				"and are deleted when they close", kind.Name))
			header.Persistent = false
			w.Header = codec.EncodeHeader(header)
		}
		b.report.NeedsImport = b.report.NeedsImport || checkKind(kind, header) != nil
	}
	if b.put == nil {
		return nil
	}
	return b.put.World(w)
}

func (b *downgrade) row(name tick.WorldID, row store.Row) error {
	if b.isLater(name) {
		return nil
	}
	if b.changes(row.Data) {
		entities, err := b.coder.DecodeEntities(row.Data)
		if err != nil {
			return fmt.Errorf("world %q: %w", name, err)
		}
		if b.put != nil {
			row.Data = b.coder.EncodeEntities(entities)
		}
	}
	if b.put == nil {
		return nil
	}
	return b.put.Row(name, row)
}

func (b *downgrade) character(c store.Character) error {
	b.report.begin(inCharacters)
	if b.isLater(c.Holder) {
		b.report.note(fmt.Sprintf("players leave the worlds of the kind %q, without OnLeave", c.Holder.Kind))
		c.Holder = tick.WorldID{}
	}
	if b.changes(c.Data) {
		character, err := b.coder.DecodeCharacter(c.Data)
		if err != nil {
			return fmt.Errorf("the character of %q: %w", c.Player, err)
		}
		if b.put != nil {
			c.Data = b.coder.EncodeCharacter(character)
		}
	}
	if b.put == nil {
		return nil
	}
	return b.put.Character(c)
}

func (b *downgrade) post(ctx context.Context, stored store.Post) error {
	b.report.begin(inPosts)
	stranded := b.isLater(stored.To.World)
	if !stranded && !b.changes(stored.Data) {
		if b.put == nil {
			return nil
		}
		return b.put.Post(stored)
	}
	post, err := b.coder.DecodePost(stored.Data)
	if err != nil {
		return fmt.Errorf("post %q: %w", stored.ID, err)
	}
	if post.Event == nil {
		return nil
	}
	post.ID = stored.ID
	post.From = stored.From
	post.To = stored.To
	if stranded {
		b.report.note(fmt.Sprintf("posts to the worlds of the kind %q are returned or parked", post.To.World.Kind))
		post, err = b.repo.newRouter().route(ctx, b.repo.rules.Bounce(post, rules.NoSuchWorld))
	}
	if err != nil || b.put == nil {
		return err
	}
	return b.put.Post(b.repo.encodePost(post))
}

// changes reports whether a blob has to be rewritten.
func (b *downgrade) changes(data []byte) bool {
	changes := b.coder.Changes(data)
	b.report.Needed = b.report.Needed || changes
	return changes
}
