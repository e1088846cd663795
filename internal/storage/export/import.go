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
	Entities   int // of worlds and of characters; a world's resources are not one
	Characters int
	Links      int
	Posts      int
}

// Options are an import's.
type Options struct {
	Overwrite bool  // without it, a store that is in use is refused with store.ErrNotEmpty
	Memory    int64 // the most bytes to hold, or 0 for any; a file that needs more is refused with ErrTooLarge
	// Progress counts the lines as they are read, and then the entities, links, bans and posts as they are stored.
	Progress Progress
}

// Import replaces a store's contents with an export's. If it fails, nothing has changed and the error names the line
// at fault.
func Import(ctx context.Context, rules *rules.Game, from io.Reader, to store.Store, options Options) (Summary, error) {
	if !options.Overwrite {
		if err := checkEmpty(ctx, to); err != nil {
			return Summary{}, err
		}
	}
	im := newImporter(rules, options)
	if err := im.read(ctx, from); err != nil {
		return Summary{}, err
	}
	if err := im.settle(); err != nil {
		return Summary{}, err
	}
	if err := to.Replace(ctx, options.Overwrite, func(put store.Visitor) error { return im.fill(ctx, put) }); err != nil {
		return Summary{}, err
	}
	return im.summary(), nil
}

// checkEmpty starts a Replace and gives it up, so that a refusal does not have to wait for a long file.
func checkEmpty(ctx context.Context, s store.Store) error {
	giveUp := errors.New("only looking")
	if err := s.Replace(ctx, false, func(store.Visitor) error { return giveUp }); !errors.Is(err, giveUp) {
		return err
	}
	return nil
}

// importer holds a whole file, with its values encoded, since the last line may be the parent of the first.
type importer struct {
	game
	shapes   []string // each has its index plus one for a number
	codec    *codec.Codec
	lineages map[typeName]*schema.Lineage
	pending  map[string]bool // the ids of the migrations that the file's values are known not to have been through

	once       map[string]int // the lines of the format, the key and the end
	key        []byte
	worlds     map[tick.WorldID]*worldDraft
	characters map[string]*characterDraft
	links      linkDrafts
	bans       []store.Ban
	banLines   map[string]int // by player
	posts      []postDraft
	postLines  map[string]int // by id

	budget      budget
	progress    Progress
	done, total int64
}

type typeName struct {
	family schema.Family
	name   string
}

func newImporter(rules *rules.Game, options Options) *importer {
	im := &importer{
		game: newGame(rules), shapes: codec.Shapes(&rules.Catalogue), lineages: map[typeName]*schema.Lineage{},
		once: map[string]int{}, worlds: map[tick.WorldID]*worldDraft{}, characters: map[string]*characterDraft{},
		links:    linkDrafts{accountLines: map[string]int{}, playerLines: map[string]int{}},
		banLines: map[string]int{}, postLines: map[string]int{}, progress: options.Progress,
		budget: newBudget(cmp.Or(options.Memory, math.MaxInt64), &rules.Catalogue),
	}
	numbered := map[int64]string{}
	for i, text := range im.shapes {
		numbered[int64(i+1)] = text
	}
	im.codec = codec.NewCodec(&rules.Catalogue, numbered)
	return im
}

// read takes every line. After a fault it still looks for the format's line, since a newer format or another game is
// the better explanation.
func (im *importer) read(ctx context.Context, from io.Reader) error {
	var fault error
	last := 0
	err := eachLine(from, func(number int, line []byte) error {
		last = number
		if err := im.budget.admit(line); err != nil {
			return atLine(number, err)
		}
		o, err := parseLine(line)
		if err == nil && (fault == nil || o.has("format")) {
			im.take(o, number, len(line))
			err = *o.err
		}
		if err != nil && (fault == nil || o.has("format")) {
			fault = atLine(number, err)
		}
		if fault != nil && im.once["format"] != 0 {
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
	case im.once["format"] == 0:
		return atLine(1, errors.New(`the file is not an export, which starts with {"format":"`+formatName+`", ...}`))
	case im.once["end"] == 0:
		return atLine(last, errors.New(`the file is cut short: it stops here, and has no closing line {"end":true}`))
	}
	return nil
}

func (im *importer) advance(ctx context.Context, count int) error {
	const stride = 1024
	before := im.done
	im.done += int64(count)
	if im.done/stride == before/stride && im.done != im.total {
		return nil
	}
	im.progress.tell(im.done, im.total)
	return ctx.Err()
}

func (im *importer) summary() Summary {
	s := Summary{Worlds: len(im.worlds), Characters: len(im.characters), Links: len(im.links.all), Posts: len(im.posts)}
	for _, w := range im.worlds {
		s.Entities += len(w.entities)
		if w.hasResources {
			s.Entities--
		}
	}
	for _, ch := range im.characters {
		s.Entities += len(ch.entities)
	}
	return s
}
