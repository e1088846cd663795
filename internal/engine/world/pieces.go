package world

import (
	"maps"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file keeps the cost of saving a large character down to what has changed in it. Such a
// character is split. Its head is the player's entity without the game's components that hold lists,
// and is written each time. Its first piece has all the rest, and each later piece has what has
// changed since the one before. Once the later pieces outweigh the first, the series starts again.
//
// A character is saved in one part again as it leaves, and in a world's last save.

// A weight is roughly the cost of a save, where a plain entity counts as 1.
const (
	splitWeight   = 32 // A character that weighs more than this is split.
	pieceWeight   = 8  // This is the weight of an empty piece.
	bulkPerWeight = 8  // This much of schema.Type.Bulk weighs 1.
)

// splitCharacter follows a character that the store has in pieces.
type splitCharacter struct {
	pieces     int // pieces counts those that have been handed out.
	weightLeft int // weightLeft is how much more the later pieces may weigh.
	// changed holds the entities that the next piece must bring up to date. Some may have left the
	// character. The player's entity is there only if its components with lists have changed.
	changed map[ecs.ID]bool
}

// isKeptInPieces reports whether a component of a player's entity is left out of a head.
func isKeptInPieces(t *rules.Type) bool {
	return !t.Builtin && !t.Has(rules.Transient) && !isMovement(t) && t.Schema.HoldsList()
}

// noteForPiece notes that an entity has changed or gone, for the character in which a slot is filed.
func (w *World) noteForPiece(slot ecs.Slot, e ecs.ID) {
	key, _ := w.saves.dirty.rows.Key(slot)
	if key.owner == 0 {
		return
	}
	if p := w.roster.bySeat[key.owner]; p != nil && p.split != nil && e != p.entity {
		p.split.changed[e] = true
	}
}

// findChangedLists notes the players whose own components with lists have changed.
func (w *World) findChangedLists() {
	lists := w.saves.dirty.lists
	if lists == nil {
		return
	}
	for slot := range lists.Settle().All() {
		if p := w.playerAt(slot); p != nil && p.split != nil {
			p.split.changed[p.entity] = true
		}
	}
}

// weigh returns the weight of the entity in a slot.
func (w *World) weigh(slot ecs.Slot) int {
	bulk := 0
	for i, column := range w.columns {
		if t := w.game.Columns[i]; column.Present().Has(slot) && !t.Has(rules.Transient) {
			bulk += t.Schema.Bulk(column.At(slot))
		}
	}
	return 1 + bulk/bulkPerWeight + len(w.timers.byEntity[w.table.ID(slot)])
}

// captureStayingCharacter copies what the store lacks of a character that stays in the world.
func (w *World) captureStayingCharacter(p *player) tick.HeldCharacter {
	if w.isClosing() {
		p.split = nil
		return w.captureCharacter(p)
	}
	if p.split != nil {
		if held, ok := w.captureNextPiece(p); ok {
			return held
		}
	}
	p.split = nil
	held := w.captureCharacter(p)
	weight := 0
	for _, slot := range w.saves.dirty.rows.Of(rowKey{owner: p.seat}) {
		weight += w.weigh(slot)
	}
	if weight > splitWeight {
		p.split = &splitCharacter{pieces: 1, weightLeft: weight, changed: map[ecs.ID]bool{}}
		entities := held.Character.Entities
		var head tick.Entity
		head, entities[0] = w.splitRoot(entities[0])
		held.Character.Entities = []tick.Entity{head}
		held.Piece = &tick.Piece{Entities: entities}
	}
	return held
}

// captureNextPiece copies a split character's head, and a piece if more than that has changed. It
// reports false if the series must start again instead.
func (w *World) captureNextPiece(p *player) (held tick.HeldCharacter, ok bool) {
	split := p.split
	head, lists := w.splitRoot(w.capture(p.slot))
	held = w.heldCharacter(p, []tick.Entity{head})
	held.KeptPieces = split.pieces
	if len(split.changed) == 0 {
		return held, true
	}
	held.Piece = &tick.Piece{}
	var slots []ecs.Slot
	for _, e := range slices.Sorted(maps.Keys(split.changed)) {
		slot, alive := w.table.Slot(e)
		if key, _ := w.saves.dirty.rows.Key(slot); alive && key.owner == p.seat {
			slots = append(slots, slot)
			split.weightLeft -= w.weigh(slot)
		} else {
			held.Piece.Removed = append(held.Piece.Removed, uint64(e))
		}
	}
	split.weightLeft -= pieceWeight + len(held.Piece.Removed)
	if split.weightLeft < 0 {
		return held, false
	}
	for _, slot := range slots {
		entity := lists
		if slot != p.slot {
			entity = w.capture(slot)
		}
		held.Piece.Entities = append(held.Piece.Entities, entity)
	}
	split.pieces++
	split.changed = map[ecs.ID]bool{}
	return held, true
}

// splitRoot divides a copy of a player's entity into the head, and the part that belongs in a piece.
func (w *World) splitRoot(root tick.Entity) (head, lists tick.Entity) {
	head = tick.Entity{ID: root.ID, Timers: root.Timers}
	lists = tick.Entity{ID: root.ID}
	for _, component := range root.Components {
		if isKeptInPieces(w.game.ColumnType(reflect.TypeOf(component).Elem())) {
			lists.Components = append(lists.Components, component)
		} else {
			head.Components = append(head.Components, component)
		}
	}
	return head, lists
}
