package codec

import (
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
)

// Downgrade is a codec that also reads what later builds of the game have written, by giving up what
// this build cannot hold. Only one goroutine may use it.
type Downgrade struct {
	*Codec
	// Later holds the numbers of the shapes that only later builds know. Nothing that this codec
	// writes uses them.
	Later map[int64]bool
}

// NewDowngrade makes a Downgrade. While it reads, it passes note a sentence for each thing that it
// changes, such as `the component "mana" is dropped`.
func NewDowngrade(c *schema.Catalogue, shapes map[int64]string, note func(change string)) Downgrade {
	r := Downgrade{Codec: NewCodec(c, shapes), Later: map[int64]bool{}}
	own := Shapes(c)
	parsed := map[int64]shape{}
	var all []shape
	for _, number := range slices.Sorted(maps.Keys(shapes)) {
		// A shape that cannot be parsed stays a mismatch, since nobody could be told what is lost.
		if s, err := parseShape(shapes[number]); err == nil {
			parsed[number] = s
			all = append(all, s)
		}
	}
	for number, s := range parsed {
		if slices.Contains(own, shapes[number]) {
			continue
		}
		if s.Family == formerNamesFamily || s.Family == migrationsFamily {
			r.Later[number] = true
			continue
		}
		fits := r.plans[number].mismatch == nil
		if !fits {
			r.Later[number] = true
			r.plans[number] = salvagePlan(c, s, formerNamesOf(s, all), note)
		}
		for _, name := range laterMigrationsOf(c, s, fits, all) {
			r.Later[number] = true
			r.plans[number].noteOnRead(note, "the migration of %q "+notUndone, name)
		}
	}
	return r
}

// notUndone says what becomes of a migration, in words that follow its name.
const notUndone = "is not undone, and runs again under a build that declares it"

// noteOnRead adds a sentence to those that note is given for each value that the plan reads.
func (p *plan) noteOnRead(note func(change string), format string, args ...any) {
	change := fmt.Sprintf(format, args...)
	p.onRead = append(p.onRead, func() { note(change) })
}

// salvagePlan decides how to read a shape that does not fit the game.
func salvagePlan(c *schema.Catalogue, s shape, former formerNames, note func(change string)) *plan {
	p := &plan{family: s.Family, name: s.Name}
	if s.Family == marksFamily {
		p.noteOnRead(note, "the character migration %q "+notUndone, s.Name)
		return p
	}
	lineage := c.Lineage(s.Family, s.Name)
	for _, name := range former.Type {
		if earlier := c.Lineage(s.Family, name); lineage.Current == nil && earlier.Current != nil {
			lineage = earlier
			p.noteOnRead(note, "the %s %q is named %q again", s.Family, s.Name, earlier.Current.Name)
		}
	}
	if lineage.Current == nil {
		p.noteOnRead(note, "the %s %q is dropped", s.Family, s.Name)
		return p
	}
	salvage := &schema.Salvage{
		FormerNames: former.Fields,
		Lose:        func(path, how string) { note(fmt.Sprintf("the field %s %s", path, how)) },
	}
	p.into = lineage.Current.Type.Go
	p.read, p.mismatch = lineage.PlanSalvage(s.Name, &s.Layout, lineage.Current.Type, salvage)
	return p
}

// Changes reports whether a blob holds a value that only later builds can read. A damaged blob
// holds none, since no build can read it.
func (r Downgrade) Changes(data []byte) (changes bool) {
	err := ShapesUsed(data, func(number int64) {
		p := r.plans[number]
		changes = changes || r.Later[number] || p != nil && p.mismatch != nil
	})
	return changes && err == nil
}
