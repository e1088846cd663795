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

// entityDraft is an entity that has been read. It is small, since all of them are in memory at once.
type entityDraft struct {
	id, parent uint64
	home       int64 // its own until it has a depth, and then its root's
	line       int
	depth      int    // 1 for a root, and 0 until it is known
	row        string // a row of this entity alone
}

// owner is what a world and a character have in common: whole trees.
type owner struct {
	firstLine    int
	headLine     int           // of its header or its head, or 0 if none has come
	entities     []entityDraft // in order of id, once sorted
	hasResources bool
	timerLines   map[int64]int // by id
	lastTimer    int64
}

type worldDraft struct {
	owner
	name   tick.WorldID
	kind   *rules.Kind // nil if it is retired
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

// sectorSize is the one by which the world's rows get their homes. A retired world keeps its own.
func (w *worldDraft) sectorSize() float64 {
	switch {
	case w.kind == nil:
		return w.header.SectorSize
	case w.kind.Large:
		return w.kind.SectorSize
	}
	return 0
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
	o.timerLines[id], o.lastTimer = line, max(o.lastTimer, id)
	return nil
}

// sort puts the entities in order of id, and refuses one that is there twice.
func (o *owner) sort() error {
	slices.SortFunc(o.entities, func(a, b entityDraft) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.line, b.line)) })
	for i := 1; i < len(o.entities); i++ {
		if first, second := o.entities[i-1], o.entities[i]; first.id == second.id {
			return twice(second.id, first.line, second.line)
		}
	}
	return nil
}

func twice(id uint64, line, other int) error {
	if id == worldEntity {
		return atLine(max(line, other), fmt.Errorf("the world's resources are already on line %d", min(line, other)))
	}
	return atLine(max(line, other), fmt.Errorf("entity %d is already on line %d; remove one, or give it an id of its own", id, min(line, other)))
}

// find needs the entities sorted. It returns nil if there is none.
func (o *owner) find(id uint64) *entityDraft {
	if i, found := slices.BinarySearchFunc(o.entities, id, func(e entityDraft, id uint64) int { return cmp.Compare(e.id, id) }); found {
		return &o.entities[i]
	}
	return nil
}

// link gives each entity its depth and its root's home. orphan explains one whose parent is not the owner's.
func (o *owner) link(orphan func(*entityDraft) error) error {
	const onPath = -1
	var path []*entityDraft
	for i := range o.entities {
		above := &o.entities[i]
		for path = path[:0]; above.depth == 0 && above.parent != 0; {
			e := above
			e.depth, path = onPath, append(path, e)
			above = o.find(e.parent)
			if above == nil {
				return atLine(e.line, orphan(e))
			}
			if above.depth == onPath {
				return atLine(e.line, fmt.Errorf("entity %d is inside itself: its parents form a loop", e.id))
			}
		}
		above.depth = max(above.depth, 1)
		for _, e := range slices.Backward(path) {
			e.depth, e.home, above = above.depth+1, above.home, e
			if e.depth > world.MaxDepth {
				return atLine(e.line, fmt.Errorf("entity %d is nested more than %d deep", e.id, world.MaxDepth))
			}
		}
	}
	return nil
}
