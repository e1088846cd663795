package export

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
)

// idBits keeps the ids of entities and timers exact in JavaScript.
const idBits = 53

// parseEntity reads an entity of a world or of a character, or a world's resources.
func (im *importer) parseEntity(o object, line int) {
	if o.has("player") && !o.has("resources") {
		player, staged := im.characterLine(o, line)
		staged.Entity = im.stagedEntity(o, line, 0)
		if staged.Entity != nil {
			o.fail(im.staged.characters.add(player, &staged))
		}
		return
	}
	w := im.worldOf(o, line)
	if w == nil {
		return
	}
	if e := im.stagedEntity(o, line, w.sectorSize()); e != nil {
		o.fail(im.staged.entities.add(w.key(), e))
	}
}

// stagedEntity reads and counts the entity of a line. It returns nil if the line has an error.
func (im *importer) stagedEntity(o object, line int, sectorSize float64) *stagedEntity {
	e := im.entity(o)
	parent, home := im.place(e, sectorSize)
	if parent != nil && parent.Entity == 0 {
		o.fail(errors.New(`its parent is 0, which is no entity; remove "parent" to make it a root`))
	}
	if *o.err != nil {
		return nil
	}
	staged := &stagedEntity{ID: e.ID, Home: home, Line: line}
	staged.Row = im.codec.EncodeEntities([]tick.Entity{e})
	if parent != nil {
		staged.Parent = uint64(parent.Entity)
	}
	for _, t := range e.Timers {
		staged.Timers = append(staged.Timers, t.ID)
	}
	if e.ID != worldEntity {
		im.summary.Entities++
	}
	return staged
}

func (im *importer) entity(o object) (e tick.Entity) {
	if o.has("resources") {
		o.allow("world", "resources", "timers")
		e.ID = worldEntity
		e.Components = im.values(o.object("resources"), schema.Resources)
	} else {
		o.allow("world", "player", "entity", "components", "timers")
		o.need("entity")
		e.ID = o.unsigned("entity", idBits)
		if e.ID <= worldEntity {
			o.fail(fmt.Errorf("the entity's id is %d, and ids start at 2", e.ID))
		}
		e.Components = im.values(o.object("components"), schema.Components)
	}
	timers := o.array("timers")
	for _, m := range timers.members {
		t := timers.open(m)
		t.allow("id", "dated", "due", "event")
		t.need("id", "due", "event")
		timer := tick.Timer{ID: timerID(t), Dated: t.flag("dated"), Due: t.signed("due", 64), Event: im.event(t)}
		if timer.Event != nil {
			e.Timers = append(e.Timers, timer)
		}
	}
	return e
}

// event reads the key "event". It returns nil if the event's type is retired, or if there is an
// error.
func (im *importer) event(o object) any {
	event := o.object("event")
	if len(event.members) != 1 {
		o.fail(fmt.Errorf(`%q must hold one event, as in {"name":{...}}`, o.path+"event"))
	}
	if values := im.values(event, schema.Events); len(values) > 0 {
		return values[0]
	}
	return nil
}

// values reads an object whose keys are the names of types.
func (im *importer) values(o object, family schema.Family) []any {
	pointers := make([]any, 0, len(o.members))
	for _, m := range o.members {
		if *o.err != nil {
			break
		}
		var err error
		pointers, err = im.lineage(family, m.Key).ReadJSON(pointers, m.Value)
		o.fail(err)
	}
	for i, pointer := range pointers {
		for _, other := range pointers[:i] {
			if goType := reflect.TypeOf(other); goType == reflect.TypeOf(pointer) {
				o.fail(fmt.Errorf("after renamings and migrations it would have the %s %q twice",
					family, im.types[family][goType].Name))
			}
		}
	}
	if *o.err != nil {
		return nil
	}
	return pointers
}

// lineage returns the history of the type with a name, in which the migrations that this file's
// values still need are marked as pending.
func (im *importer) lineage(family schema.Family, name string) *schema.Lineage {
	l := im.lineages[typeName{family, name}]
	if l != nil {
		return l
	}
	l = im.Catalogue.Lineage(family, name)
	for _, m := range l.Migrations {
		underFormerName := l.Current != nil && m.Name != l.Current.Name
		if underFormerName || im.pending[m.ID()] {
			l.Pending = append(l.Pending, m)
		}
	}
	im.lineages[typeName{family, name}] = l
	return l
}

// timerID reads a timer's id. A negative id belongs to something in quarantine, and is not limited
// to idBits.
func timerID(t object) int64 {
	if id := t.signed("id", 64); id < 0 {
		return id
	}
	return int64(t.unsigned("id", idBits))
}
