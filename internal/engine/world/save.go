package world

import (
	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
)

const (
	savePeriodMillis = 1000
	// stallMillis is how long a save may be in flight before the world pauses itself.
	stallMillis = 30_000
	stalledText = "the world is paused, because it has not been able to save for 30 s"
)

// saveState collects the next save, and follows the last one until the store has committed it. Only
// one save is in flight at a time.
type saveState struct {
	dirty   dirtyTracker
	next    tick.Save // next holds what is already known of the next save.
	urgent  bool      // urgent says that the game or the server waits for the next save.
	hasJoin bool      // hasJoin says that a player has joined since the last save.
	early   earlySaves
	last    sentSave
	// lookedAt is when the world last made a save, or found that it had no need to.
	lookedAt moment
	stalled  bool // stalled says that the last save has been in flight for stallMillis.
}

// moment is a tick with its date.
type moment struct {
	tick uint64
	date int64
}

// sentSave describes a save that the world has handed out.
type sentSave struct {
	number   uint64
	tick     uint64
	date     int64
	flush    uint64
	paused   bool
	inFlight bool

	// mayBeIdle says that the world may have stopped ticking after this save. Its next tick clears
	// this, and sets idleMillis to how long that lasted.
	mayBeIdle  bool
	idleMillis int64
}

func newSaveState() *saveState {
	return &saveState{
		dirty: dirtyTracker{dirtyRows: map[rowKey]bool{}},
		next:  tick.Save{Number: 1},
	}
}

// isPeriodOver reports whether it is time for a periodic save. All worlds save as each second of the
// date begins, so that the store can write them together. It also counts ticks, in case the date
// stands still.
func (s *saveState) isPeriodOver(now uint64, date int64, tickRate int) bool {
	newSecond := date/savePeriodMillis != s.lookedAt.date/savePeriodMillis
	return newSecond || now-s.lookedAt.tick >= uint64(tickRate)
}

// flushWanted reports whether the server waits for a save that leaves nothing out.
func (s *saveState) flushWanted() bool { return s.next.Flush > s.last.flush }

// deletePost asks for an early save, which deletes a stored post that has been dealt with. The sender
// is the player who sent it, or "".
func (s *saveState) deletePost(id, sender string) {
	s.next.HandledPosts = append(s.next.HandledPosts, id)
	s.askForSave(sender)
}

// millisInFlight counts ticks wherever it can, because the date may jump.
func (s *sentSave) millisInFlight(now uint64, date int64, tickRate int) int64 {
	if s.mayBeIdle {
		s.mayBeIdle = false
		s.idleMillis = max(date-s.date, 0)
	}
	return s.idleMillis + int64(now-s.tick)*1000/int64(tickRate)
}

func (w *World) isStalled() bool { return w.saves != nil && w.saves.stalled }

// noteSaveProgress takes from the inbox which save has been committed, and whether another is wanted.
func (w *World) noteSaveProgress(in tick.In) {
	s := w.saves
	if s == nil {
		return
	}
	if in.Flush > s.next.Flush {
		s.next.Flush = in.Flush
		s.urgent = true
	}
	if s.last.inFlight && in.Saved >= s.last.number {
		s.last.inFlight = false
		if w.sectors != nil {
			w.sectors.saveCommitted(s.last.number)
		}
	}
	s.stalled = s.last.inFlight && s.last.millisInFlight(w.tick, w.date, w.config.Kind.TickRate) >= stallMillis
	w.updateClock()
}

// save hands out what has changed, if a save is due or this is the last tick. It only copies
// values: the saver encodes them, outside the tick.
func (w *World) save() {
	if w.isSuspending() {
		w.suspend()
	}
	s := w.saves
	if s == nil || s.last.inFlight && !w.isClosing() {
		return
	}
	periodic := s.isPeriodOver(w.tick, w.date, w.config.Kind.TickRate)
	dueAnyway := periodic || s.urgent || w.isClosing()
	payer, hasPayer := s.early.payer(w.debtTime())
	if !dueAnyway && !hasPayer {
		return
	}
	s.lookedAt = moment{w.tick, w.date}
	w.findDirtyRows()
	w.takeStaleRows(periodic)
	if w.hasReasonToSave() {
		w.handOutSave()
	}
	if dueAnyway {
		s.early.forgetPaidDebts(w.debtTime())
	} else {
		s.early.charge(payer, w.out.Save, w.debtTime())
	}
}

// hasReasonToSave reports whether a save would be worth its commit. The dirty rows must have been found.
func (w *World) hasReasonToSave() bool {
	s := w.saves
	hasContents := len(s.dirty.dirtyRows)+len(s.next.Rows)+len(s.next.Generated)+len(s.next.Posts) > 0
	awaited := s.urgent || len(s.early.waiting) > 0
	headerChanged := w.paused != s.last.paused || w.isTimeOutOfDate()
	return hasContents || headerChanged || awaited || w.isClosing() || w.isAtRest()
}

func (w *World) handOutSave() {
	s := w.saves
	s.next.Delete = w.closing.forGood && !w.outlastsClosing()
	var note *absentNote
	if w.isClosing() && !s.next.Delete {
		note = w.makeAbsentNote()
	}
	if note != nil {
		w.assignRow(ecs.ResourceSlot)
	}
	if s.next.Delete {
		w.parkQuarantinedEvents()
	}
	w.captureDirtyRows()
	if note != nil {
		w.addAbsentNote(&s.next, note)
		w.markDirty(ecs.ResourceSlot) // A run that goes on from a checkpoint must take the note out too.
	}
	save := s.next
	save.Header = w.Header()
	w.out.Save = &save

	s.last = sentSave{
		number:    save.Number,
		tick:      w.tick,
		date:      w.date,
		flush:     save.Flush,
		paused:    w.paused,
		inFlight:  true,
		mayBeIdle: w.canIdle(),
	}
	s.next = tick.Save{Number: save.Number + 1, Flush: save.Flush}
	s.urgent = false
	s.hasJoin = false
	s.early.waiting = nil
}

// captureDirtyRows copies the dirty rows and characters into the next save.
func (w *World) captureDirtyRows() {
	next := &w.saves.next
	for _, key := range w.saves.dirty.takeDirtyRows() {
		if p := w.roster.bySeat[key.owner]; p != nil && !p.spectator {
			p.version++
			next.Characters = append(next.Characters, w.captureStayingCharacter(p))
		} else if key.owner == 0 && !next.Delete {
			next.Rows = append(next.Rows, w.captureRow(key))
		}
	}
}

func (w *World) captureRow(key rowKey) tick.Row {
	slots := w.saves.dirty.rows.Of(key)
	row := tick.Row{RowKey: key.RowKey, Entities: make([]tick.Entity, len(slots))}
	for i, slot := range slots {
		row.Entities[i] = w.capture(slot)
	}
	sortByID(row.Entities)
	return row
}

// saveLeaver puts a leaving player's character in the next save, as it is now. It asks for that
// save early, because the player cannot enter any world until it is committed.
func (w *World) saveLeaver(p *player, to tick.WorldID) {
	s := w.saves
	if s == nil {
		return
	}
	s.askForSave(p.id)
	if p.spectator {
		s.next.LeftSpectators = append(s.next.LeftSpectators, p.seat)
		return
	}
	p.version++
	p.split = nil
	held := w.captureCharacter(p)
	held.Leaving = true
	held.To = to
	w.absent.noteDeparture(held.Character.Entities)
	s.next.Characters = append(s.next.Characters, held)
}
