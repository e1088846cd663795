package world

import (
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
)

// This file lets plain movement wait for up to Config.MovementInterval before it is saved. Plain
// movement is a write to an input, or a system's write to a component with the trait Movement, that leaves
// the entity in its row. Adding or removing such a component is not, and nor is a teleport.
//
// A row that lacks only plain movement is stale. Whatever else makes it dirty has it saved whole.

// staleBatch is the fewest stale rows that are worth a commit, unless one of them is due.
const staleBatch = 32

// isMovement reports whether a column's values change just because something moves.
func isMovement(t *rules.Type) bool { return t.Has(rules.Movement) || t.Role == rules.Input }

// saveHandlersMoves has the next save take what handlers have just moved. A command may have paid for a
// move, and must be saved whole.
func (w *World) saveHandlersMoves() {
	if moved := w.takeRecentMoves(); moved != nil {
		w.saves.dirty.marked.AddAll(moved)
	}
}

// letMovesWait counts what has just moved as plain movement.
func (w *World) letMovesWait() { w.takeRecentMoves() }

// takeRecentMoves returns the slots that have moved since the last call. It may return nil for none.
func (w *World) takeRecentMoves() *ecs.Bitset {
	if w.saves == nil || w.saves.dirty.recentMoves == nil || w.saves.dirty.recentMoves.Unchanged() {
		return nil
	}
	return w.saves.dirty.recentMoves.Settle()
}

// staleRows holds the stale rows, in the order in which they must be saved.
type staleRows struct {
	// due gives the tick by which each stale row is to be saved.
	due map[rowKey]uint64
	// queue also has rows that have been saved since they joined it, until pending takes them out.
	queue []staleRow
}

type staleRow struct {
	key rowKey
	due uint64
}

func (s *staleRows) has(key rowKey) bool { return s.due[key] != 0 }

// add leaves a row that is already stale where it is.
func (s *staleRows) add(key rowKey, due uint64) {
	if s.has(key) {
		return
	}
	if s.due == nil {
		s.due = map[rowKey]uint64{}
	}
	s.due[key] = due
	s.queue = append(s.queue, staleRow{key, due})
}

func (s *staleRows) remove(key rowKey) { delete(s.due, key) }

// pending returns the stale rows, with the one that is due first at the front.
func (s *staleRows) pending() []staleRow {
	if len(s.queue) != len(s.due) {
		s.queue = slices.DeleteFunc(s.queue, func(row staleRow) bool { return s.due[row.key] != row.due })
	}
	return s.queue
}

// countDue counts the rows that are due by a tick.
func (s *staleRows) countDue(now uint64) (count int) {
	for count < len(s.queue) && s.queue[count].due <= now {
		count++
	}
	return count
}

// evenShare returns the fewest rows that each save must take, if saves are period ticks apart, for
// no row to be late.
func (s *staleRows) evenShare(now, period uint64) (share int) {
	for i, row := range s.pending() {
		savesLeft := 1 + int((max(row.due, now)-now)/period)
		share = max(share, i/savesLeft+1)
	}
	return share
}

// findStaleRows turns the slots that have moved into stale rows. It follows assignRow for the slots
// that have changed in other ways.
func (w *World) findStaleRows() {
	d := &w.saves.dirty
	// The movement may have happened a second ago.
	due := w.tick + uint64(max(w.config.MovementInterval-w.config.Kind.TickRate, 0))
	for slot := range d.movement.Settle().All() {
		key, filed := d.rows.Key(slot)
		switch {
		case w.config.MovementInterval == 0 || !filed || w.sectors != nil && key != w.rowKeyOf(slot):
			w.assignRow(slot)
		default:
			d.stale.add(key, due)
			w.noteForPiece(slot, w.table.ID(slot))
		}
	}
}

// takeStaleRows makes those stale rows dirty that the save which is being made is to have. The
// periodic saves share them out evenly, and an early save takes only those that are due.
func (w *World) takeStaleRows(periodic bool) {
	s := w.saves
	stale := &s.dirty.stale
	pending := stale.pending()
	count := stale.countDue(w.tick)
	switch {
	case w.isClosing() || s.flushWanted() || w.isAtRest():
		count = len(pending)
	case periodic:
		share := stale.evenShare(w.tick, uint64(w.config.Kind.TickRate))
		if count > 0 || share >= staleBatch || w.isTimeOutOfDate() {
			count = min(max(share, staleBatch), len(pending))
		}
	}
	for _, row := range pending[:count] {
		s.dirty.dirtyRows[row.key] = true
	}
}

// isTimeOutOfDate reports whether a save is needed just for the tick number and the world time.
func (w *World) isTimeOutOfDate() bool {
	return w.tick-w.saves.last.tick >= uint64(w.config.MovementInterval)
}
