package export

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
)

// entityDraft is an entity that has been read but not yet stored. It is kept small, since all
// those of a world are in memory at once.
type entityDraft struct {
	id, parent uint64
	// home is at first that of the entity's own position. linkTrees sets it to its root's.
	home  int64
	line  int
	depth int    // The depth is 1 for a root, and 0 until linkTrees has run.
	row   []byte // This is the entity, encoded as a row of its own.
}

// owner is what the drafts of a world and of a character have in common: each owns whole trees of
// entities.
type owner struct {
	firstLine int
	// headLine is the line with the key "header" or "character", or 0 if none has been read.
	headLine int
	contents
}

// contents is the part of an owner that is loaded from the staged lines.
type contents struct {
	entities   []entityDraft // The method sort puts these in order of id.
	timerLines map[int64]int // The key is the timer's id.
	lastTimer  int64
	cost       int64 // This is the estimated memory of the above, in bytes.
}

type worldDraft struct {
	owner
	name   tick.WorldID
	kind   *rules.Kind // The kind is nil if it is retired.
	header tick.Header
	made   []tick.Sector
}

type characterDraft struct {
	owner
	player   string
	holder   tick.WorldID
	instance uint64
	now      int64
}

// sectorSize returns the size by which the world's rows get their homes, or 0 if it has no sectors.
// A world of a retired kind keeps the size that it was saved with.
func (w *worldDraft) sectorSize() float64 {
	switch {
	case w.kind == nil:
		return w.header.SectorSize
	case w.kind.Large:
		return w.kind.SectorSize
	}
	return 0
}

// key identifies the world among staged records, and sorts in the order of the file.
func (w *worldDraft) key() string { return numberKey(uint64(w.firstLine)) }

func (ch *characterDraft) addLine(line stagedCharacterLine, b *budget) error {
	switch {
	case line.holder() != ch.holder:
		return fmt.Errorf(`line %d gives the player %q another "world"; `+
			`a character is in one world, or "" if absent`, ch.firstLine, ch.player)
	case line.Entity != nil:
		return ch.addEntity(*line.Entity, b)
	case ch.headLine != 0:
		return fmt.Errorf("the player %q already has a character, on line %d", ch.player, ch.headLine)
	}
	ch.headLine = line.Line
	ch.instance = line.Instance
	ch.now = line.Now
	return nil
}

func (o *owner) addEntity(e stagedEntity, b *budget) error {
	for _, id := range e.Timers {
		if err := o.addTimer(id, e.Line); err != nil {
			return err
		}
	}
	draft := entityDraft{id: e.ID, parent: e.Parent, home: e.Home, line: e.Line, row: e.Row}
	o.entities = append(o.entities, draft)
	o.cost += int64(entityCost + len(e.Row) + timerCost*len(e.Timers))
	return b.check(o.cost)
}

func (o *owner) addTimer(id int64, line int) error {
	if id == 0 {
		return errors.New("a timer's id is 0, and ids start at 1")
	}
	if first := o.timerLines[id]; first != 0 {
		return fmt.Errorf("timer %d is already on line %d", id, first)
	}
	if o.timerLines == nil {
		o.timerLines = map[int64]int{}
	}
	o.timerLines[id] = line
	o.lastTimer = max(o.lastTimer, id)
	return nil
}

// sort puts the entities in order of id, and refuses one that is there twice.
func (o *owner) sort() error {
	slices.SortFunc(o.entities, func(a, b entityDraft) int {
		return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.line, b.line))
	})
	for i := 1; i < len(o.entities); i++ {
		if first, second := o.entities[i-1], o.entities[i]; first.id == second.id {
			return duplicateError(second.id, first.line, second.line)
		}
	}
	return nil
}

// duplicateError reports an entity that is on two lines. It blames the later one.
func duplicateError(id uint64, line, other int) error {
	first, second := min(line, other), max(line, other)
	if id == worldEntity {
		return atLine(second, fmt.Errorf("the world's resources are already on line %d", first))
	}
	return atLine(second, fmt.Errorf(
		"entity %d is already on line %d; remove one, or give it an id of its own", id, first))
}

// find returns the entity with an id, or nil. The entities must be sorted.
func (o *owner) find(id uint64) *entityDraft {
	i, found := slices.BinarySearchFunc(o.entities, id, func(e entityDraft, id uint64) int {
		return cmp.Compare(e.id, id)
	})
	if !found {
		return nil
	}
	return &o.entities[i]
}

// linkTrees gives each entity its depth and its root's home. If an entity's parent does not belong
// to this owner, it returns the error that explainOrphan gives.
func (o *owner) linkTrees(explainOrphan func(*entityDraft) error) error {
	const onPath = -1 // This depth marks an entity that the current climb has passed.
	var path []*entityDraft
	for i := range o.entities {
		// Climb to a root, or to an entity whose depth is already known.
		ancestor := &o.entities[i]
		path = path[:0]
		for ancestor.depth == 0 && ancestor.parent != 0 {
			e := ancestor
			e.depth = onPath
			path = append(path, e)
			ancestor = o.find(e.parent)
			if ancestor == nil {
				return atLine(e.line, explainOrphan(e))
			}
			if ancestor.depth == onPath {
				return atLine(e.line, fmt.Errorf("entity %d is inside itself: its parents form a loop", e.id))
			}
		}
		// Go back down, and fill in each entity from its parent.
		ancestor.depth = max(ancestor.depth, 1)
		for _, e := range slices.Backward(path) {
			e.depth = ancestor.depth + 1
			e.home = ancestor.home
			if e.depth > world.MaxDepth {
				return atLine(e.line, fmt.Errorf("entity %d is nested more than %d deep", e.id, world.MaxDepth))
			}
			ancestor = e
		}
	}
	return nil
}
