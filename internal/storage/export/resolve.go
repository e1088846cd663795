package export

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// resolve makes the checks that need more than one line, and works out homes and headers. It goes
// in the order of the file, so the same file always gives the same error.
func (im *importer) resolve() error {
	worlds, characters := im.inOrder()
	for _, w := range worlds {
		if w.headLine == 0 {
			return atLine(w.firstLine, fmt.Errorf(`the world %[1]q has no header; `+
				`correct its name, or add the line {"world":%[1]q,"header":{}}`, w.name))
		}
		if err := cmp.Or(w.sort(), im.assignRetiredHomes(w)); err != nil {
			return err
		}
	}
	for _, ch := range characters {
		if ch.headLine == 0 {
			return atLine(ch.firstLine, fmt.Errorf(`the player %q has no line with the key "character"; `+
				`correct the name, or add one`, ch.player))
		}
		if err := ch.sort(); err != nil {
			return err
		}
	}
	relatives := relativesOf(worlds, characters)
	for _, w := range worlds {
		made := len(w.made)
		if err := w.resolve(relatives[w]); err != nil {
			return err
		}
		if err := im.budget.hold(sectorCost * (len(w.made) - made)); err != nil {
			return atLine(w.headLine, err)
		}
	}
	for _, ch := range characters {
		if err := ch.resolve(im.worlds[ch.holder], characters); err != nil {
			return err
		}
	}
	return nil
}

// assignRetiredHomes gives homes to the entities of a world whose kind is retired. Its sector size
// is known only from its header, which may have come after some of the entities.
func (im *importer) assignRetiredHomes(w *worldDraft) error {
	if w.kind != nil {
		return nil
	}
	for i := range w.entities {
		one, err := im.decode(w.entities[i : i+1])
		if err != nil {
			return err
		}
		_, w.entities[i].home = im.place(one[0], w.sectorSize())
	}
	return nil
}

// inOrder returns the worlds and the characters in the order in which the file first names them.
func (im *importer) inOrder() ([]*worldDraft, []*characterDraft) {
	worlds := slices.SortedFunc(maps.Values(im.worlds), func(a, b *worldDraft) int {
		return cmp.Compare(a.firstLine, b.firstLine)
	})
	characters := slices.SortedFunc(maps.Values(im.characters), func(a, b *characterDraft) int {
		return cmp.Compare(a.firstLine, b.firstLine)
	})
	return worlds, characters
}

// relativesOf returns, for each world, the characters whose entity ids that world gave out. They
// may be in the world or absent. Their ids must not clash with those of the world's own entities.
func relativesOf(worlds []*worldDraft, characters []*characterDraft) map[*worldDraft][]*characterDraft {
	byInstance := map[uint64][]*worldDraft{}
	for _, w := range worlds {
		byInstance[w.header.Instance] = append(byInstance[w.header.Instance], w)
	}
	relatives := map[*worldDraft][]*characterDraft{}
	for _, ch := range characters {
		for _, w := range byInstance[ch.instance] {
			if w.name == ch.holder || len(byInstance[ch.instance]) == 1 {
				relatives[w] = append(relatives[w], ch)
			}
		}
	}
	return relatives
}

func (w *worldDraft) resolve(relatives []*characterDraft) error {
	characterLines := map[uint64]int{} // This maps each id in a character to its line.
	w.raiseIDCounters(&w.owner)
	for _, ch := range relatives {
		w.raiseIDCounters(&ch.owner)
		for _, e := range ch.entities {
			if other := w.find(e.id); other != nil {
				return duplicateError(e.id, e.line, other.line)
			}
			if other := characterLines[e.id]; other != 0 {
				return duplicateError(e.id, e.line, other)
			}
			characterLines[e.id] = e.line
		}
	}
	err := w.linkTrees(func(e *entityDraft) error {
		if line := characterLines[e.parent]; line != 0 {
			return splitTreeError(e, line)
		}
		return fmt.Errorf("the parent of entity %d is %d, which is not in the world %q", e.id, e.parent, w.name)
	})
	if err != nil {
		return err
	}
	size := w.header.SectorSize
	if w.kind != nil {
		// This applies even if the kind is not Large now, since it may be again.
		size = w.kind.SectorSize
	}
	w.made, err = resizeGenerated(w.made, cmp.Or(w.header.SectorSize, size), size)
	if err != nil {
		return atLine(w.headLine, err)
	}
	w.header.SectorSize = w.sectorSize()
	return nil
}

// raiseIDCounters moves the world's next ids past all of an owner's, so that the world never gives
// out an id that someone added to the file.
func (w *worldDraft) raiseIDCounters(o *owner) {
	last := uint64(worldEntity)
	if len(o.entities) > 0 {
		last = o.entities[len(o.entities)-1].id
	}
	w.header.NextEntity = max(w.header.NextEntity, last+1)
	w.header.LastTimer = max(w.header.LastTimer, o.lastTimer)
}

// resolve checks that a character is exactly one tree. holder is the world that holds it, or nil if
// that is not in the file.
func (ch *characterDraft) resolve(holder *worldDraft, all []*characterDraft) error {
	if len(ch.entities) == 0 {
		return atLine(ch.headLine, fmt.Errorf("the character of %q has no entity; "+
			"give it one, or remove this line too", ch.player))
	}
	err := ch.linkTrees(func(e *entityDraft) error {
		if holder != nil && holder.find(e.parent) != nil {
			return splitTreeError(e, holder.find(e.parent).line)
		}
		for _, other := range all {
			if parent := other.find(e.parent); parent != nil && other.instance == ch.instance {
				return splitTreeError(e, parent.line)
			}
		}
		return fmt.Errorf("the parent of entity %d is %d, which is not in the character of %q",
			e.id, e.parent, ch.player)
	})
	if err != nil {
		return err
	}
	roots := slices.DeleteFunc(slices.Clone(ch.entities), func(e entityDraft) bool { return e.parent != 0 })
	slices.SortFunc(roots, func(a, b entityDraft) int { return cmp.Compare(a.line, b.line) })
	if len(roots) > 1 {
		return atLine(roots[1].line, fmt.Errorf("entity %d has no parent, and nor has entity %d on line %d; "+
			"the character of %q is one tree",
			roots[1].id, roots[0].id, roots[0].line, ch.player))
	}
	return nil
}

func splitTreeError(e *entityDraft, parentLine int) error {
	return fmt.Errorf(`entity %d and its parent %d, on line %d, have different owners; `+
		`give a whole tree the same "player", or none`,
		e.id, e.parent, parentLine)
}
