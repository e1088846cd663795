package export

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// resolve makes the checks that need more than one line, and works out the worlds' headers. The
// same file always gives the same error.
func (im *importer) resolve(ctx context.Context) error {
	if err := im.staged.checkUniqueNames(ctx); err != nil {
		return err
	}
	for _, w := range im.worldList {
		if w.headLine == 0 {
			return atLine(w.firstLine, fmt.Errorf(`the world %[1]q has no header; `+
				`correct its name, or add the line {"world":%[1]q,"header":{}}`, w.name))
		}
		im.byInstance[w.header.Instance] = append(im.byInstance[w.header.Instance], w)
	}
	// A misspelt name or a wrong id breaks a tree as well. It is the better explanation, so a
	// character's broken tree is reported last.
	var brokenTree error
	err := im.eachCharacter(ctx, func(ch *characterDraft) error {
		if ch.headLine == 0 {
			return atLine(ch.firstLine, fmt.Errorf(`the player %q has no line with the key "character"; `+
				`correct the name, or add one`, ch.player))
		}
		if brokenTree == nil {
			brokenTree = im.checkTree(ctx, ch)
		}
		return im.stageIDs(ch)
	})
	if err != nil {
		return err
	}
	characterIDs := im.staged.characterIDs.open(ctx)
	err = im.eachWorld(ctx, func(w *worldDraft) error {
		return im.resolveWorld(ctx, w, characterIDs)
	})
	return cmp.Or(err, brokenTree)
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

// originOf returns the world that gave out a character's entity ids, or nil if that is not in the
// file. The character may be in that world or absent.
func (im *importer) originOf(ch *characterDraft) *worldDraft {
	if worlds := im.byInstance[ch.instance]; len(worlds) == 1 {
		return worlds[0]
	}
	if holder := im.worlds[ch.holder]; holder != nil && holder.header.Instance == ch.instance {
		return holder
	}
	return nil
}

// stageIDs notes a character's ids for the world that gave them out.
func (im *importer) stageIDs(ch *characterDraft) error {
	w := im.originOf(ch)
	if w == nil {
		return nil
	}
	w.raiseIDCounters(&ch.owner)
	for _, e := range ch.entities {
		key := w.key() + numberKey(e.id)
		if err := im.staged.characterIDs.add(key, &idOnLine{ID: e.id, Line: e.line}); err != nil {
			return atLine(e.line, err)
		}
	}
	return nil
}

// checkCharacterIDs checks that the ids which a world gave out to characters clash neither with
// each other nor with the world's own. The cursor has reached those ids.
func (w *worldDraft) checkCharacterIDs(ids *cursor[idOnLine]) error {
	var last idOnLine
	for key := w.key(); ids.valid && strings.HasPrefix(ids.key, key); ids.next() {
		e := ids.record
		if other := w.find(e.ID); other != nil {
			return duplicateError(e.ID, e.Line, other.line)
		}
		if e.ID == last.ID {
			return duplicateError(e.ID, e.Line, last.Line)
		}
		last = e
	}
	return ids.err
}

// linkWorld links the trees of a world that is loaded.
func (im *importer) linkWorld(ctx context.Context, w *worldDraft) error {
	return w.linkTrees(func(e *entityDraft) error {
		parentKey := w.key() + numberKey(e.parent)
		err := im.staged.characterIDs.each(ctx, func(key string, parent idOnLine) error {
			if key == parentKey {
				return splitTreeError(e, parent.Line)
			}
			return nil
		})
		return cmp.Or(err,
			fmt.Errorf("the parent of entity %d is %d, which is not in the world %q", e.id, e.parent, w.name))
	})
}

func (im *importer) resolveWorld(ctx context.Context, w *worldDraft, ids *cursor[idOnLine]) error {
	w.raiseIDCounters(&w.owner)
	if err := w.checkCharacterIDs(ids); err != nil {
		return err
	}
	if err := im.linkWorld(ctx, w); err != nil {
		return err
	}
	size := w.header.SectorSize
	if w.kind != nil {
		// This applies even if the kind is not Large now, since it may be again.
		size = w.kind.SectorSize
	}
	made, err := resizeGenerated(w.made, cmp.Or(w.header.SectorSize, size), size)
	if err == nil {
		err = im.budget.hold(sectorCost * (len(made) - len(w.made)))
	}
	if err != nil {
		return atLine(w.headLine, err)
	}
	w.made = made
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

// checkTree checks that a character is exactly one tree.
func (im *importer) checkTree(ctx context.Context, ch *characterDraft) error {
	if len(ch.entities) == 0 {
		return atLine(ch.headLine, fmt.Errorf("the character of %q has no entity; "+
			"give it one, or remove this line too", ch.player))
	}
	err := ch.linkTrees(func(e *entityDraft) error { return im.explainOrphan(ctx, ch, e) })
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

// explainOrphan searches the whole file for the parent that a character's entity lacks.
func (im *importer) explainOrphan(ctx context.Context, ch *characterDraft, e *entityDraft) error {
	if holder := im.worlds[ch.holder]; holder != nil {
		err := im.staged.entities.each(ctx, func(key string, other stagedEntity) error {
			if other.ID == e.parent && key == holder.key() {
				return splitTreeError(e, other.Line)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	err := im.eachCharacter(ctx, func(other *characterDraft) error {
		if parent := other.find(e.parent); parent != nil && other.instance == ch.instance {
			return splitTreeError(e, parent.line)
		}
		return nil
	})
	return cmp.Or(err, fmt.Errorf("the parent of entity %d is %d, which is not in the character of %q",
		e.id, e.parent, ch.player))
}

func splitTreeError(e *entityDraft, parentLine int) error {
	return fmt.Errorf(`entity %d and its parent %d, on line %d, have different owners; `+
		`give a whole tree the same "player", or none`,
		e.id, e.parent, parentLine)
}
