package export

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// settle checks what no one line shows, and works out homes and headers. It goes in the order of the file, so the
// same file always gives the same error.
func (im *importer) settle() error {
	worlds, characters := im.inOrder()
	for _, w := range worlds {
		if w.headLine == 0 {
			return atLine(w.firstLine, fmt.Errorf(`the world %[1]q has no header; correct its name, or add the line {"world":%[1]q,"header":{}}`, w.name))
		}
		if err := cmp.Or(w.sort(), im.placeRetired(w)); err != nil {
			return err
		}
	}
	for _, ch := range characters {
		if ch.headLine == 0 {
			return atLine(ch.firstLine, fmt.Errorf(`the player %q has no line with the key "character"; correct the name, or add one`, ch.player))
		}
		if err := ch.sort(); err != nil {
			return err
		}
	}
	kin := kinOf(worlds, characters)
	for _, w := range worlds {
		made := len(w.made)
		if err := w.settle(kin[w]); err != nil {
			return err
		}
		if err := im.budget.hold(sectorCost * (len(w.made) - made)); err != nil {
			return atLine(w.headLine, err)
		}
	}
	for _, ch := range characters {
		if err := ch.settle(im.worlds[ch.holder], characters); err != nil {
			return err
		}
	}
	return nil
}

// placeRetired gives homes to the entities of a retired world, since some may have come before its header.
func (im *importer) placeRetired(w *worldDraft) error {
	for i := 0; w.kind == nil && i < len(w.entities); i++ {
		one, err := im.decode(w.entities[i : i+1])
		if err != nil {
			return err
		}
		_, w.entities[i].home = im.place(one[0], w.sectorSize())
	}
	return nil
}

func (im *importer) inOrder() ([]*worldDraft, []*characterDraft) {
	return slices.SortedFunc(maps.Values(im.worlds), func(a, b *worldDraft) int { return cmp.Compare(a.firstLine, b.firstLine) }),
		slices.SortedFunc(maps.Values(im.characters), func(a, b *characterDraft) int { return cmp.Compare(a.firstLine, b.firstLine) })
}

// kinOf gives each world the characters, held or absent, whose ids are that world's.
func kinOf(worlds []*worldDraft, characters []*characterDraft) map[*worldDraft][]*characterDraft {
	byInstance := map[uint64][]*worldDraft{}
	for _, w := range worlds {
		byInstance[w.header.Instance] = append(byInstance[w.header.Instance], w)
	}
	kin := map[*worldDraft][]*characterDraft{}
	for _, ch := range characters {
		for _, w := range byInstance[ch.instance] {
			if w.name == ch.holder || len(byInstance[ch.instance]) == 1 {
				kin[w] = append(kin[w], ch)
			}
		}
	}
	return kin
}

func (w *worldDraft) settle(kin []*characterDraft) error {
	theirs := map[uint64]int{} // the lines of the characters' entities
	w.countPast(&w.owner)
	for _, ch := range kin {
		w.countPast(&ch.owner)
		for _, e := range ch.entities {
			if other := w.find(e.id); other != nil {
				return twice(e.id, e.line, other.line)
			}
			if other := theirs[e.id]; other != 0 {
				return twice(e.id, e.line, other)
			}
			theirs[e.id] = e.line
		}
	}
	err := w.link(func(e *entityDraft) error {
		if line := theirs[e.parent]; line != 0 {
			return splitTree(e, line)
		}
		return fmt.Errorf("the parent of entity %d is %d, which is not in the world %q", e.id, e.parent, w.name)
	})
	if err != nil {
		return err
	}
	size := w.header.SectorSize
	if w.kind != nil {
		size = w.kind.SectorSize // also if it is not Large, for the day that it is again
	}
	w.made, err = carryOver(w.made, cmp.Or(w.header.SectorSize, size), size)
	if err != nil {
		return atLine(w.headLine, err)
	}
	w.header.SectorSize = w.sectorSize()
	return nil
}

// countPast keeps the world from giving out an id that was added by hand.
func (w *worldDraft) countPast(o *owner) {
	last := uint64(worldEntity)
	if len(o.entities) > 0 {
		last = o.entities[len(o.entities)-1].id
	}
	w.header.NextEntity, w.header.LastTimer = max(w.header.NextEntity, last+1), max(w.header.LastTimer, o.lastTimer)
}

// settle takes the holder, which is nil if it is not in the file.
func (ch *characterDraft) settle(holder *worldDraft, all []*characterDraft) error {
	if len(ch.entities) == 0 {
		return atLine(ch.headLine, fmt.Errorf("the character of %q has no entity; give it one, or remove this line too", ch.player))
	}
	err := ch.link(func(e *entityDraft) error {
		if holder != nil && holder.find(e.parent) != nil {
			return splitTree(e, holder.find(e.parent).line)
		}
		for _, other := range all {
			if parent := other.find(e.parent); parent != nil && other.instance == ch.instance {
				return splitTree(e, parent.line)
			}
		}
		return fmt.Errorf("the parent of entity %d is %d, which is not in the character of %q", e.id, e.parent, ch.player)
	})
	if err != nil {
		return err
	}
	roots := slices.DeleteFunc(slices.Clone(ch.entities), func(e entityDraft) bool { return e.parent != 0 })
	slices.SortFunc(roots, func(a, b entityDraft) int { return cmp.Compare(a.line, b.line) })
	if len(roots) > 1 {
		return atLine(roots[1].line, fmt.Errorf("entity %d has no parent, and nor has entity %d on line %d; the character of %q is one tree",
			roots[1].id, roots[0].id, roots[0].line, ch.player))
	}
	return nil
}

func splitTree(e *entityDraft, parentLine int) error {
	return fmt.Errorf(`entity %d and its parent %d, on line %d, have different owners; give a whole tree the same "player", or none`,
		e.id, e.parent, parentLine)
}
