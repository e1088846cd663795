package export

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// Summary counts what an import has stored.
type Summary struct {
	Worlds     int
	Entities   int // This counts those of worlds and of characters, but not a world's resources.
	Characters int
	Links      int
	Posts      int
}

// Options configures an import.
type Options struct {
	// Overwrite allows the import to replace data. Without it, a store that is not empty is refused
	// with store.ErrNotEmpty.
	Overwrite bool
	// Memory is the most bytes to hold, or 0 for no limit. The import holds the worlds' headers,
	// and the entities of one world or character. A file that needs more is refused with
	// ErrTooLarge.
	Memory int64
	// TempDir is the folder for temporary files, or "" for that of the system.
	TempDir string
	// Progress counts the lines as they are read, and then the entities, links, bans and posts as
	// they are stored.
	Progress Progress
}

// Import replaces a store's contents with an export's. If it fails, nothing has changed and the
// error names the line at fault.
func Import(
	ctx context.Context, compiled *rules.Game, from io.Reader, to store.Store, options Options,
) (Summary, error) {
	if !options.Overwrite {
		if err := checkEmpty(ctx, to); err != nil {
			return Summary{}, err
		}
	}
	im := newImporter(compiled, options)
	defer im.staged.close()
	if err := im.read(ctx, from); err != nil {
		return Summary{}, err
	}
	if err := im.resolve(ctx); err != nil {
		return Summary{}, err
	}
	fill := func(put store.Visitor) error { return im.fill(ctx, put) }
	if err := to.Replace(ctx, options.Overwrite, fill); err != nil {
		return Summary{}, err
	}
	return im.summary, nil
}

// checkEmpty starts a Replace and abandons it. That way a store that is not empty is refused before
// a long file is read.
func checkEmpty(ctx context.Context, s store.Store) error {
	giveUp := errors.New("only looking")
	if err := s.Replace(ctx, false, func(store.Visitor) error { return giveUp }); !errors.Is(err, giveUp) {
		return err
	}
	return nil
}

// importer works in three steps. It reads each line and stages it, resolves what depends on several
// lines, and then fills the store.
type importer struct {
	game
	shapes   []string // A shape's number is its index plus one.
	codec    *codec.Codec
	lineages map[typeName]*schema.Lineage
	// pending holds the ids of the migrations that the exporting build did not have, and so has not
	// run.
	pending map[string]bool

	// onceLines holds the numbers of the lines that may occur only once: "format", "key" and "end".
	onceLines  map[string]int
	key        []byte
	worlds     map[tick.WorldID]*worldDraft
	worldList  []*worldDraft // These are in the order in which the file first names them.
	byInstance map[uint64][]*worldDraft
	staged     staging
	summary    Summary
	bans       int

	budget      budget
	progress    Progress
	done, total int64
}

type typeName struct {
	family schema.Family
	name   string
}

func newImporter(compiled *rules.Game, options Options) *importer {
	im := &importer{
		game:       newGame(compiled),
		lineages:   map[typeName]*schema.Lineage{},
		onceLines:  map[string]int{},
		worlds:     map[tick.WorldID]*worldDraft{},
		byInstance: map[uint64][]*worldDraft{},
		progress:   options.Progress,
		budget:     newBudget(cmp.Or(options.Memory, math.MaxInt64), &compiled.Catalogue),
	}
	for _, each := range im.staged.sorters() {
		each.configure(options.TempDir, &im.budget)
	}
	im.setShapes(codec.Shapes(&compiled.Catalogue))
	return im
}

// setShapes numbers the shapes in order, and makes the codec for them.
func (im *importer) setShapes(shapes []string) {
	im.shapes = shapes
	numbered := map[int64]string{}
	for i, text := range im.shapes {
		numbered[int64(i+1)] = text
	}
	im.codec = codec.NewCodec(&im.Catalogue, numbered)
}

// read parses every line. After an error it still looks for the "format" line, since a newer format
// or another game would be the better explanation.
func (im *importer) read(ctx context.Context, from io.Reader) error {
	var fault error
	last := 0
	err := eachLine(from, func(number int, line []byte) error {
		last = number
		if err := im.budget.admit(line); err != nil {
			return atLine(number, err)
		}
		o, err := parseLine(line)
		wanted := fault == nil || o.has("format")
		if err == nil && wanted {
			im.parseRecord(o, number)
			err = *o.err
		}
		if err != nil && wanted {
			fault = atLine(number, err)
		}
		if fault != nil && im.onceLines["format"] != 0 {
			return fault
		}
		return im.advance(ctx, 1)
	})
	err = cmp.Or(ctx.Err(), fault, err)
	switch {
	case err != nil:
		return err
	case last == 0:
		return errors.New("the file is empty")
	case im.onceLines["format"] == 0:
		return atLine(1, errors.New(`the file is not an export, which starts with {"format":"`+formatName+`", ...}`))
	case im.onceLines["end"] == 0:
		return atLine(last, errors.New(`the file is cut short: it stops here, and has no closing line {"end":true}`))
	}
	return nil
}

// advance counts finished work. Now and then it also reports progress, and checks ctx.
func (im *importer) advance(ctx context.Context, count int) error {
	const stride = 1024
	before := im.done
	im.done += int64(count)
	if im.done/stride == before/stride && im.done != im.total {
		return nil
	}
	im.progress.report(im.done, im.total)
	return ctx.Err()
}
