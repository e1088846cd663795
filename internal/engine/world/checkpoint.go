package world

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file copies a world's whole state into a tick.Checkpoint, and restore.go puts it back. A test
// in undotest lists every field of World, and says whether it is in a checkpoint.

// BodyHistory is the one Index that holds state: package motion's record of where bodies were.
type BodyHistory interface {
	Checkpoint() *tick.BodyHistories
	Restore(histories *tick.BodyHistories)
}

// BodyHistoryOf returns a world's BodyHistory, and makes it if need be. It returns nil if the game
// does not use motion. That package sets this as it is loaded, because this one cannot import it.
var BodyHistoryOf func(w *World) BodyHistory

// Checkpoint copies the world's whole state. Call it after a tick: before the first, the Config is
// the whole state. It runs no game code, changes nothing that a tick can see, and works even if the
// world has been halted.
func (w *World) Checkpoint() *tick.Checkpoint { return w.BeginCheckpoint()() }

// BeginCheckpoint is Checkpoint in two parts. This one only copies memory. Its result does the rest, on
// any goroutine and while the world goes on.
func (w *World) BeginCheckpoint() (finish func() *tick.Checkpoint) {
	pause := w.operatorPause
	c := &tick.Checkpoint{
		Settings:        settingsOf(w.config.Kind),
		Transient:       w.transientNames(),
		Header:          w.Header(),
		Date:            w.date,
		Predicting:      listSlots(w.predicting.All()),
		NestedAudiences: w.nestedAudiences,
		OperatorPause:   tick.OperatorPause{On: pause.on, Stepping: pause.stepping, StepsLeft: pause.stepsLeft},
		Blockers:        w.quarantine.checkpointBlockers(),
		Cooldowns:       w.quarantine.checkpointCooldowns(),
		Departed:        maps.Clone(w.absent.departed),
		DepartedEarlier: maps.Clone(w.absent.departedEarlier),
		Exposures:       w.frames.Checkpoint(w.tick),
	}
	entities := w.copyEntities()
	for p := range w.roster.all {
		c.Players = append(c.Players, w.checkpointPlayer(p))
	}
	for _, index := range w.indexes {
		if history, ok := index.Index.(BodyHistory); ok {
			c.Bodies = history.Checkpoint()
		}
	}
	if w.saves != nil {
		c.Saving = w.saves.checkpoint()
	}
	if w.sectors != nil {
		c.Sectors = w.sectors.checkpoint()
	}
	return func() *tick.Checkpoint {
		c.Entities, c.FreeSlots = entities.list()
		if c.Saving != nil {
			sortRows(c.Saving.Rows)
		}
		return c
	}
}

// transientNames lists the components and resources that are not saved.
func (w *World) transientNames() (names []string) {
	for _, t := range w.game.Columns {
		if t.Has(rules.Transient) {
			names = append(names, t.Name)
		}
	}
	return names
}

func settingsOf(kind *rules.Kind) tick.Settings {
	return tick.Settings{
		TickRate:    kind.TickRate,
		ViewRadius:  kind.ViewRadius,
		SectorSize:  kind.SectorSize,
		RewindTicks: kind.RewindTicks(),
		SeeAll:      kind.SeeAll,
		Large:       kind.Large,
		Unsaved:     kind.Unsaved,
	}
}

func listSlots(slots iter.Seq[ecs.Slot]) (list []uint32) {
	for slot := range slots {
		list = append(list, uint32(slot))
	}
	slices.Sort(list)
	return list
}

// entityCopies is a copy of a world's entities, laid out as the world has them.
type entityCopies struct {
	ids     []ecs.ID // The index is the slot.
	columns []ecs.ColumnCopy
	timers  map[ecs.ID][]tick.Timer
}

func (w *World) copyEntities() entityCopies {
	copies := entityCopies{ids: slices.Clone(w.table.IDs()), timers: map[ecs.ID][]tick.Timer{}}
	for _, column := range w.columns {
		if column.Len() > 0 {
			copies.columns = append(copies.columns, column.CopyAll())
		}
	}
	for owner, timers := range w.timers.byEntity {
		for _, t := range timers {
			copies.timers[owner] = append(copies.timers[owner], w.captureTimer(t))
		}
	}
	return copies
}

// list returns the entities in order of slot, and the slots that are free.
func (copies entityCopies) list() (entities []tick.Entity, free []uint32) {
	entities = make([]tick.Entity, 0, len(copies.ids))
	var components []any
	for slot, id := range copies.ids {
		if id == 0 {
			free = append(free, uint32(slot))
			continue
		}
		components = components[:0]
		for i := range copies.columns {
			if value := copies.columns[i].At(ecs.Slot(slot)); value != nil {
				components = append(components, value)
			}
		}
		timers := copies.timers[timerOwner(id)]
		entities = append(entities, tick.Entity{ID: uint64(id), Components: slices.Clone(components), Timers: timers})
	}
	return entities, free
}

func (w *World) checkpointPlayer(p *player) tick.Player {
	return tick.Player{
		Seat:             p.seat,
		ID:               p.id,
		Account:          p.account,
		Entity:           uint64(p.entity),
		Spectator:        p.spectator,
		Connected:        p.connected,
		ClientMayBeAhead: p.clientMayBeAhead,
		Version:          p.version,
		Views:            w.recentViews(p),
		OwnArea:          p.ownArea,
		WatchedArea:      p.watchedArea,
		PendingTravels:   slices.Clone(p.pendingTravels),
		Split:            p.split.checkpoint(),
	}
}

func (s *splitCharacter) checkpoint() *tick.SplitCharacter {
	if s == nil {
		return nil
	}
	c := &tick.SplitCharacter{Pieces: s.pieces, WeightLeft: s.weightLeft}
	for _, e := range slices.Sorted(maps.Keys(s.changed)) {
		c.Changed = append(c.Changed, uint64(e))
	}
	return c
}

// recentViews returns the views of a player that a later tick can ask about, without repeats.
func (w *World) recentViews(p *player) (views []tick.PastView) {
	for _, view := range p.views {
		kept := tick.PastView{Since: view.since, Place: view.Place}
		kept.Groups = append(kept.Groups, view.Groups...)
		if view.since+w.config.Kind.RewindTicks() <= w.tick {
			kept.Since = 0
			views = views[:0]
		}
		views = append(views, kept)
	}
	return slices.CompactFunc(views, func(a, b tick.PastView) bool {
		return a.Place == b.Place && slices.Equal(a.Groups, b.Groups)
	})
}

func (q *quarantine) checkpointBlockers() (blockers []tick.Blocker) {
	for _, code := range slices.Sorted(maps.Keys(q.blockers)) {
		for _, t := range q.blockers[code] {
			blockers = append(blockers, tick.Blocker{Timer: t.id, RetryAt: t.retryAt})
		}
	}
	return blockers
}

func (q *quarantine) checkpointCooldowns() (cooldowns []tick.Cooldown) {
	for key, until := range q.cooldowns {
		cooldowns = append(cooldowns, tick.Cooldown{Code: key.code, Player: key.player, Until: until})
	}
	slices.SortFunc(cooldowns, func(a, b tick.Cooldown) int {
		return cmp.Or(cmp.Compare(a.Code, b.Code), cmp.Compare(a.Player, b.Player))
	})
	return cooldowns
}

func (s *saveState) checkpoint() *tick.SavingState {
	changed := s.dirty.watch.Peek()
	changed.AddAll(&s.dirty.marked)
	var withLists []uint32
	if s.dirty.lists != nil {
		withLists = listSlots(s.dirty.lists.Peek().All())
	}
	return &tick.SavingState{
		Rows:         s.dirty.copyRows(),
		ChangedSlots: listSlots(changed.All()),
		MovedSlots:   listSlots(s.dirty.movement.Peek().All()),
		ListSlots:    withLists,
		StaleRows:    s.dirty.stale.checkpoint(),
		LookedAtTick: s.lookedAt.tick,
		LookedAtDate: s.lookedAt.date,
		Next:         cloneSave(s.next),
		Urgent:       s.urgent,
		HasJoin:      s.hasJoin,
		Waiting:      slices.Clone(s.early.waiting),
		PaidOffAt:    maps.Clone(s.early.paidOffAt),
		Stalled:      s.stalled,
		Last: tick.SentSave{
			Number:     s.last.number,
			Tick:       s.last.tick,
			Date:       s.last.date,
			Flush:      s.last.flush,
			Paused:     s.last.paused,
			IdleMillis: s.last.idleMillis,
			InFlight:   s.last.inFlight,
			MayBeIdle:  s.last.mayBeIdle,
		},
	}
}

func (s *staleRows) checkpoint() (rows []tick.StaleRow) {
	for _, row := range s.pending() {
		rows = append(rows, tick.StaleRow{RowKey: row.key.RowKey, Owner: row.key.owner, Due: row.due})
	}
	return rows
}

// cloneSave copies the lists of a save that is still being collected.
func cloneSave(save tick.Save) tick.Save {
	save.Rows = slices.Clone(save.Rows)
	save.Generated = slices.Clone(save.Generated)
	save.Characters = slices.Clone(save.Characters)
	save.Posts = slices.Clone(save.Posts)
	save.HandledPosts = slices.Clone(save.HandledPosts)
	save.CommandResults = slices.Clone(save.CommandResults)
	save.LeftSpectators = slices.Clone(save.LeftSpectators)
	return save
}

// copyRows lists the rows that have a slot, or are dirty because they have lost their last. It leaves
// the sorting to sortRows.
func (d *dirtyTracker) copyRows() []tick.TrackedRow {
	rows := make([]tick.TrackedRow, 0, d.rows.Len())
	count := 0
	for slots := range d.rows.All() {
		count += len(slots)
	}
	all := make([]uint32, 0, count)
	for slots := range d.rows.All() {
		key, _ := d.rows.Key(slots[0])
		start := len(all)
		for _, slot := range slots {
			all = append(all, uint32(slot))
		}
		copied := slices.Clip(all[start:])
		rows = append(rows, tick.TrackedRow{RowKey: key.RowKey, Owner: key.owner, Slots: copied, Dirty: d.dirtyRows[key]})
	}
	for key := range d.dirtyRows {
		if len(d.rows.Of(key)) == 0 {
			rows = append(rows, tick.TrackedRow{RowKey: key.RowKey, Owner: key.owner, Dirty: true})
		}
	}
	return rows
}

func sortRows(rows []tick.TrackedRow) {
	slices.SortFunc(rows, func(a, b tick.TrackedRow) int {
		return compareRowKeys(rowKey{a.RowKey, a.Owner}, rowKey{b.RowKey, b.Owner})
	})
	for _, row := range rows {
		slices.Sort(row.Slots)
	}
}

func compareSectors(a, b tick.Sector) int {
	return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y))
}

func (s *sectors) checkpoint() *tick.SectorsState {
	c := &tick.SectorsState{
		Postponed:       slices.Clone(s.postponed),
		Watchers:        listSlots(s.watchers.All()),
		FirstNewEntity:  uint64(s.sleepers.firstNew.Entity),
		FirstNewTimer:   int64(s.sleepers.firstNew.Timer),
		SleepExceptions: maps.Clone(s.sleepers.exceptions),
	}
	for _, at := range slices.SortedFunc(maps.Keys(s.states), compareSectors) {
		state := s.states[at]
		c.Known = append(c.Known, tick.KnownSector{
			Sector:      at,
			WantedBy:    state.wantedBy,
			Distance:    state.distance,
			IdleSince:   state.idleSince,
			Awake:       state.awake,
			Generated:   state.generated,
			Opened:      state.opened,
			Quarantined: s.quarantined[at],
		})
	}
	for distance, waiting := range s.ready {
		for _, ready := range waiting {
			c.Ready = append(c.Ready,
				tick.ReadySector{SectorContents: ready.SectorContents, Distance: distance, Loaded: ready.loaded})
		}
	}
	for _, idle := range s.idle {
		c.Idle = append(c.Idle, tick.SectorAt{Sector: idle.Sector, Number: idle.since})
	}
	for _, at := range slices.SortedFunc(maps.Keys(s.awaitedSave), compareSectors) {
		c.Unsaved = append(c.Unsaved, tick.SectorAt{Sector: at, Number: s.awaitedSave[at]})
	}
	return c
}
