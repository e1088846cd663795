package world

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file is the operator's side of the quarantine: listing it, and retrying or dropping its items.

// QuarantineItem is a copy of one item.
type QuarantineItem struct {
	Quarantined
	ID    int64
	Owner ecs.ID // Owner is the entity that the item is kept with, or 0.
	Value any    // Value is a pointer to the event that the item holds, or nil.
}

// Quarantine lists the items that are awake, in no order. It changes nothing.
func (w *World) Quarantine() []QuarantineItem {
	var items []QuarantineItem
	for _, t := range w.quarantine.items {
		item := QuarantineItem{Quarantined: *itemOf(t), ID: t.id, Owner: t.entity}
		item.Call = w.callOf(t)
		if event := w.timers.find(item.Event); event != nil {
			item.Value = event.value
		}
		items = append(items, item)
	}
	return items
}

// retryOrDrop carries out an order for the item with an id, or for every item if the id is 0.
func (w *World) retryOrDrop(action tick.AdminAction, id int64) error {
	apply := func(t *timer) error {
		if action == tick.Drop {
			w.drop(t)
			return nil
		}
		return w.retry(t)
	}
	if id != 0 {
		t := w.quarantine.items[id]
		if t == nil {
			return fmt.Errorf("item %d is no longer in quarantine, or is asleep", id)
		}
		return apply(t)
	}
	var firstErr error
	failed := 0
	for _, t := range w.quarantine.oldestFirst() {
		if w.quarantine.items[t.id] != t {
			continue // It was removed along with an earlier item.
		}
		if err := apply(t); err != nil {
			firstErr = cmp.Or(firstErr, err)
			failed++
		}
	}
	if failed > 1 {
		return fmt.Errorf("%d items are still in quarantine; the first: %w", failed, firstErr)
	}
	return firstErr
}

// drop removes an item. If the item's call is blocked, it lifts that block too.
func (w *World) drop(t *timer) {
	call := w.callOf(t)
	w.removeItem(t)
	for _, blocker := range slices.Clone(w.quarantine.blockers[call.Code]) {
		if other := itemOf(blocker); other.Sort == CallSort && other.Call == call {
			w.removeItem(blocker)
		}
	}
}

// retry runs the code that failed on an item again. If it fails again, a new item replaces the old.
func (w *World) retry(t *timer) error {
	item := itemOf(t)
	if item.Sort == SectorSort && w.sectors != nil {
		return w.retrySector(t)
	}
	event := w.timers.find(item.Event)
	if event == nil { // The item only holds code back, or its event's type has been retired.
		w.drop(t)
		return nil
	}
	call := w.callOf(t)
	again := &task{
		sort:       item.Sort,
		about:      subject{player: call.Player, entity: ecs.ID(call.Entity), timer: call.Timer},
		owner:      t.entity,
		event:      event.value,
		replyError: item.ReplyError,
	}
	if item.Sort == TimerSort {
		again.timer = event.id
	}
	if reply := w.timers.find(item.Reply); reply != nil {
		again.reply = reply.value
	}
	handlers, err := handlersToRetry(w.handlersOf(again), item.Call.Code)
	if err != nil {
		return err
	}
	w.drop(t)
	for _, h := range handlers {
		if f := w.runTaskWith(h, again); f != nil {
			err = failedAgain(f)
		}
	}
	return err
}

// handlersToRetry picks the handler that failed, since the others have already had the event. The
// label may come from another build of the game, and is empty if the event had no handler.
func handlersToRetry(all []*rules.Handler, label string) ([]*rules.Handler, error) {
	i := slices.IndexFunc(all, func(h *rules.Handler) bool { return h.Label() == label })
	switch {
	case len(all) == 0:
		return nil, errors.New("this kind of world has no handler for it")
	case i >= 0:
		return all[i : i+1], nil
	case label == "" || len(all) == 1:
		return all, nil
	}
	return nil, fmt.Errorf("this build has several handlers for it, and none is %s", label)
}

func (w *World) retrySector(t *timer) error {
	w.drop(t)
	for at, id := range w.sectors.quarantined { // At most one has the id, so the map's order does not matter.
		if id != t.id {
			continue
		}
		if f := w.openSector(at); f != nil {
			return failedAgain(f)
		}
		break
	}
	return nil
}

func failedAgain(f *fault) error {
	return fmt.Errorf("%s failed again, so it is still in quarantine: %s", f.Code, f.Text)
}
