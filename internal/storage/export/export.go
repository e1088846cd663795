package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// Export prints a store as of one moment, a row at a time, and never writes to it. Values are
// converted to the game's current types. So a schema mismatch is an error, and retired types and
// fields are left out.
func Export(ctx context.Context, compiled *rules.Game, from store.Store, to io.Writer, progress Progress) error {
	retired, err := retiredMigrations(ctx, compiled, from)
	if err != nil {
		return err
	}
	x := &exporter{printer: newPrinter(compiled, to, retired), shapes: map[int64]string{}}
	var done, total int64
	step := func(err error) error {
		done++
		progress.report(done, total)
		return cmp.Or(err, x.err, ctx.Err())
	}
	err = from.Scan(ctx, store.Visitor{
		Total: func(count int64) { total = count },
		Key: func(key []byte) error {
			if len(key) > 0 {
				x.key(key)
			}
			return nil
		},
		Shape: func(s store.Shape) error {
			x.shapes[s.Number] = s.Text
			return nil
		},
		World:     func(w store.WorldRecord) error { return step(x.printWorld(w)) },
		Row:       func(name tick.WorldID, row store.Row) error { return step(x.printRow(name, row)) },
		Character: func(ch store.Character) error { return step(x.printCharacter(ch)) },
		Link: func(link store.AccountLink) error {
			x.link(link)
			return step(nil)
		},
		Ban: func(ban store.Ban) error {
			x.ban(ban)
			return step(nil)
		},
		Post: func(post store.Post) error { return step(x.printPost(post)) },
	})
	if err != nil {
		return err
	}
	return x.close()
}

type exporter struct {
	*printer
	shapes map[int64]string
	// lazyCodec is made on first use, by which time the scan has visited all the shapes.
	lazyCodec *codec.Codec
	// nextID is above the id of every entity in the worlds and characters printed so far.
	nextID uint64
}

func (x *exporter) codec() *codec.Codec {
	if x.lazyCodec == nil {
		x.lazyCodec = codec.NewCodec(&x.Catalogue, x.shapes)
	}
	return x.lazyCodec
}

func (x *exporter) printWorld(w store.WorldRecord) error {
	header, err := codec.DecodeHeader(w.Header)
	if err != nil {
		return fmt.Errorf("world %q: %w", w.Name, err)
	}
	x.nextID = max(x.nextID, header.NextEntity)
	x.header(w.Name, header)
	return nil
}

func (x *exporter) printRow(name tick.WorldID, row store.Row) error {
	entities, err := x.codec().DecodeEntities(row.Data)
	if err != nil {
		return fmt.Errorf("world %q: %w", name, err)
	}
	if row.Block == codec.MadeBlock {
		x.made(name, codec.PlaceOf(row.Home).Sector)
	}
	slices.SortFunc(entities, byID)
	for _, e := range entities {
		x.entity(name, "", e)
	}
	return nil
}

func (x *exporter) printCharacter(stored store.Character) error {
	ch, err := x.codec().DecodeCharacter(stored.Data)
	if err != nil {
		return fmt.Errorf("the character of %q: %w", stored.Player, err)
	}
	ch.Entities = x.withRealIDs(ch.Entities)
	x.character(stored.Holder, stored.Player, ch)
	return nil
}

func (x *exporter) printPost(post store.Post) error {
	decoded, err := x.codec().DecodePost(post.Data)
	if err != nil {
		return fmt.Errorf("post %q: %w", post.ID, err)
	}
	if decoded.Event != nil {
		x.post(post, decoded.Envelope, decoded.Event)
	}
	return nil
}

// WriteWorld prints one world as Export would, between the same first and last lines.
func WriteWorld(
	compiled *rules.Game, to io.Writer, kind, key string,
	header tick.Header, entities []tick.Entity, characters []tick.HeldCharacter,
) error {
	p := newPrinter(compiled, to, nil)
	name := tick.WorldID{Kind: kind, Key: key}
	p.header(name, header)
	homes := p.homes(entities, header.SectorSize)
	byHome := func(a, b tick.Entity) int {
		return cmp.Or(cmp.Compare(homes[a.ID], homes[b.ID]), byID(a, b))
	}
	for _, e := range slices.SortedFunc(slices.Values(entities), byHome) {
		p.entity(name, "", e)
	}
	byPlayer := func(a, b tick.HeldCharacter) int { return cmp.Compare(a.Player, b.Player) }
	for _, h := range slices.SortedFunc(slices.Values(characters), byPlayer) {
		if h.Leaving {
			p.character(tick.WorldID{}, h.Player, h.Character)
		} else {
			p.character(name, h.Player, h.Character)
		}
	}
	return p.close()
}

// homes gives each entity of a world its root's home.
func (g game) homes(entities []tick.Entity, sectorSize float64) map[uint64]int64 {
	homes := map[uint64]int64{}
	parents := map[uint64]uint64{}
	for _, e := range entities {
		if parent, home := g.place(e, sectorSize); parent != nil {
			parents[e.ID] = uint64(parent.Entity)
		} else {
			homes[e.ID] = home
		}
	}
	for id, root := range parents {
		for depth := 0; parents[root] != 0 && depth < world.MaxDepth; depth++ {
			root = parents[root]
		}
		homes[id] = homes[root]
	}
	return homes
}
