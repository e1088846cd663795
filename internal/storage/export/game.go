// Package export prints a store as JSON lines, and reads them back. docs/reference/formats.md
// describes the lines.
package export

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/sector"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/space"
)

const (
	formatName = "orrery-export"
	version    = 2

	// maxLine is the most bytes in a line, as UTF-8 and without its ending.
	maxLine = 64 << 20

	// worldEntity is the id of the entity that holds a world's resources and its own timers.
	worldEntity = 1
)

// Progress is told how far a run has come. The total is 0 while it is unknown. It may be nil.
type Progress func(done, total int64)

func (p Progress) report(done, total int64) {
	if p != nil {
		p(done, total)
	}
}

// game is the game's rules, with the look-ups that both export and import need.
type game struct {
	*rules.Game
	// types finds a declared type by its family and the type of a pointer to it.
	types map[schema.Family]map[reflect.Type]*schema.Named
}

func newGame(compiled *rules.Game) game {
	g := game{compiled, map[schema.Family]map[reflect.Type]*schema.Named{}}
	for i, t := range compiled.Catalogue.Types {
		if g.types[t.Family] == nil {
			g.types[t.Family] = map[reflect.Type]*schema.Named{}
		}
		g.types[t.Family][reflect.PointerTo(t.Type.Go)] = &compiled.Catalogue.Types[i]
	}
	return g
}

// kind returns the kind of world with a name, or nil if the game has none.
func (g game) kind(name string) *rules.Kind {
	if i := slices.IndexFunc(g.Kinds, func(k *rules.Kind) bool { return k.Name == name }); i >= 0 {
		return g.Kinds[i]
	}
	return nil
}

// checkKind refuses a kind that the game neither has nor has retired. It accepts the empty name,
// which means no world.
func (g game) checkKind(kind string) error {
	if kind == "" || g.kind(kind) != nil || g.Catalogue.Retired[kind] {
		return nil
	}
	return fmt.Errorf("the game has no kind of world %[1]q; add it to Game.Worlds, "+
		"or keep its worlds unserved with sim.Retired(%[1]q)", kind)
}

// place returns an entity's Parent component if it has one, and the home that it would have as a
// root. If sectorSize is 0, the home is 0.
func (g game) place(e tick.Entity, sectorSize float64) (parent *world.Parent, home int64) {
	components := g.types[schema.Components]
	for _, c := range e.Components {
		if p, ok := c.(*world.Parent); ok {
			parent = p
			continue
		}
		t := components[reflect.TypeOf(c)]
		if sectorSize > 0 && t != nil && t.Name == "position" {
			at := *(*space.Vec)(reflect.ValueOf(c).UnsafePointer())
			home = codec.Home(tick.Place{Sector: sector.Of(at, sectorSize), Placed: true})
		}
	}
	return parent, home
}
