package world

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file puts a tick.Checkpoint into a new world. It copies whatever the world will change, so
// a checkpoint can be restored any number of times.
//
// Whoever reads the restored world has seen none of it. So its first tick publishes every record,
// view and ticket, and the label, where the original would publish only those that have changed.

// CheckCheckpoint returns an error unless a world of the given kind can be restored from a checkpoint.
func CheckCheckpoint(kind *rules.Kind, c *tick.Checkpoint) error {
	if settings := settingsOf(kind); c.Settings != settings {
		return fmt.Errorf("the checkpoint is of a world with the settings %+v, and this build has %+v",
			c.Settings, settings)
	}
	return nil
}

func (w *World) restoreCheckpoint(c *tick.Checkpoint) {
	w.restoreHeader(c.Header)
	w.date = c.Date
	w.nestedAudiences = c.NestedAudiences
	pause := c.OperatorPause
	w.operatorPause = operatorPause{on: pause.On, stepping: pause.Stepping, stepsLeft: pause.StepsLeft}
	w.absent.departed = maps.Clone(c.Departed)
	w.absent.departedEarlier = maps.Clone(c.DepartedEarlier)
	w.restoreEntities(c.Entities, c.FreeSlots)
	w.quarantine.restore(c.Blockers, c.Cooldowns)
	for i := range c.Players {
		w.restorePlayer(&c.Players[i])
	}
	addSlots(&w.predicting, c.Predicting)
	if w.saves != nil {
		w.saves.restore(c.Saving)
	}
	if w.sectors != nil {
		w.sectors.restore(c.Sectors)
	}

	w.sweep() // This builds the grid and the index of children.
	w.frames.Restore(c.Exposures, w.tick, w.exposureOf)
	w.out = tick.Out{} // The original has already reported the values that clients cannot be sent.
	if c.Bodies != nil {
		w.restoreBodies(c.Bodies)
	}
	if w.config.Moved {
		w.arrive(c)
	} else {
		w.grid.Crossed.Clear()
	}
}

func addSlots(set *ecs.Bitset, slots []uint32) {
	for _, slot := range slots {
		set.Add(ecs.Slot(slot))
	}
}

// restoreWatch leaves a watch with just the given slots marked.
func restoreWatch(watch *ecs.Watch, slots []uint32) {
	watch.Settle()
	for _, slot := range slots {
		watch.Mark(ecs.Slot(slot))
	}
}

func (w *World) restoreEntities(entities []tick.Entity, free []uint32) {
	ids := make([]ecs.ID, len(entities)+len(free))
	rest := entities
	for slot := range ids {
		if len(free) > 0 && int(free[0]) == slot {
			free = free[1:]
		} else {
			ids[slot] = ecs.ID(rest[0].ID)
			rest = rest[1:]
		}
	}
	w.table.Restore(ids)
	for slot, id := range ids {
		if id == 0 {
			continue
		}
		for _, component := range entities[0].Components {
			value := reflect.ValueOf(component).Elem()
			w.columns[w.game.ColumnType(value.Type()).Column].Set(ecs.Slot(slot), value)
		}
		w.wakeTimers(&entities[0])
		entities = entities[1:]
	}
}

// restore is called once the timers are back, which has put the blockers in another order.
func (q *quarantine) restore(blockers []tick.Blocker, cooldowns []tick.Cooldown) {
	order := map[int64]int{}
	for i, blocker := range blockers {
		order[blocker.Timer] = i
		if t := q.items[blocker.Timer]; t != nil {
			t.retryAt = blocker.RetryAt
		}
	}
	for _, items := range q.blockers {
		slices.SortFunc(items, func(a, b *timer) int { return cmp.Compare(order[a.id], order[b.id]) })
	}
	q.cooldowns = map[cooldownKey]uint64{}
	for _, cooldown := range cooldowns {
		q.cooldowns[cooldownKey{cooldown.Code, cooldown.Player}] = cooldown.Until
	}
}

func (w *World) restorePlayer(kept *tick.Player) {
	p := &player{
		seat:             kept.Seat,
		id:               kept.ID,
		entity:           ecs.ID(kept.Entity),
		spectator:        kept.Spectator,
		connected:        kept.Connected,
		clientMayBeAhead: kept.ClientMayBeAhead,
		version:          kept.Version,
		ownArea:          kept.OwnArea,
		watchedArea:      kept.WatchedArea,
		pendingTravels:   slices.Clone(kept.PendingTravels),
	}
	p.slot, _ = w.table.Slot(p.entity)
	if split := kept.Split; split != nil {
		p.split = &splitCharacter{pieces: split.Pieces, weightLeft: split.WeightLeft, changed: map[ecs.ID]bool{}}
		for _, e := range split.Changed {
			p.split.changed[ecs.ID(e)] = true
		}
	}
	for _, view := range kept.Views {
		p.views = append(p.views, pastView{tick.View{Seat: p.seat, Place: view.Place, Groups: view.Groups}, view.Since})
	}
	w.roster.add(p)
	w.roster.linkAccount(p, kept.Account)
	w.grid.SetPlayer(p.slot, true)
	w.changes.viewers.Mark(p.slot)
}

// restoreBodies does nothing in a build that no longer declares package motion's types.
func (w *World) restoreBodies(histories *tick.BodyHistories) {
	if BodyHistoryOf == nil {
		return
	}
	if history := BodyHistoryOf(w); history != nil {
		history.Restore(histories)
	}
}

// restore is called once the entities are back. Putting them back does not count as a change.
func (s *saveState) restore(c *tick.SavingState) {
	d := &s.dirty
	d.watch.Settle()
	restoreWatch(d.movement, c.MovedSlots)
	if d.lists != nil {
		restoreWatch(d.lists, c.ListSlots)
	}
	d.marked.Clear()
	addSlots(&d.marked, c.ChangedSlots)
	for _, row := range c.StaleRows {
		d.stale.add(rowKey{row.RowKey, row.Owner}, row.Due)
	}
	for _, row := range c.Rows {
		key := rowKey{row.RowKey, row.Owner}
		for _, slot := range row.Slots {
			d.rows.Put(ecs.Slot(slot), key)
		}
		if row.Dirty {
			d.dirtyRows[key] = true
		}
	}
	s.next = cloneSave(c.Next)
	s.urgent = c.Urgent
	s.hasJoin = c.HasJoin
	s.early = earlySaves{waiting: slices.Clone(c.Waiting), paidOffAt: maps.Clone(c.PaidOffAt)}
	s.stalled = c.Stalled
	s.lookedAt = moment{c.LookedAtTick, c.LookedAtDate}
	s.last = sentSave{
		number:     c.Last.Number,
		tick:       c.Last.Tick,
		date:       c.Last.Date,
		flush:      c.Last.Flush,
		paused:     c.Last.Paused,
		inFlight:   c.Last.InFlight,
		mayBeIdle:  c.Last.MayBeIdle,
		idleMillis: c.Last.IdleMillis,
	}
}

func (s *sectors) restore(c *tick.SectorsState) {
	for _, known := range c.Known {
		s.states[known.Sector] = sectorState{
			wantedBy:  known.WantedBy,
			distance:  known.Distance,
			idleSince: known.IdleSince,
			awake:     known.Awake,
			generated: known.Generated,
			opened:    known.Opened,
		}
		if known.Quarantined != 0 {
			s.quarantined[known.Sector] = known.Quarantined
		}
	}
	for _, ready := range c.Ready {
		s.ready[ready.Distance] = append(s.ready[ready.Distance], readySector{ready.SectorContents, ready.Loaded})
	}
	for _, idle := range c.Idle {
		s.idle = append(s.idle, idleSector{idle.Sector, idle.Number})
	}
	for _, unsaved := range c.Unsaved {
		s.awaitedSave[unsaved.Sector] = unsaved.Number
	}
	s.postponed = slices.Clone(c.Postponed)
	addSlots(&s.watchers, c.Watchers)
	s.sleepers.firstNew = target{ecs.ID(c.FirstNewEntity), timerID(c.FirstNewTimer)}
	maps.Copy(s.sleepers.exceptions, c.SleepExceptions)
}
