package world

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// This file is the operator's side of the quarantine: listing it, and retrying or dropping what is in it.

// QuarantineItem is a copy of one item.
type QuarantineItem struct {
	Quarantined
	ID    int64
	Owner ecs.ID // The entity that it is kept with, or 0.
	Value any    // A pointer to the event that it holds, or nil.
}

// Quarantine lists the items that are awake, in no order. It changes nothing.
func (w *World) Quarantine() []QuarantineItem {
	var items []QuarantineItem
	for _, t := range w.quarantine.items {
		item := QuarantineItem{Quarantined: *itemOf(t), ID: t.id, Owner: t.entity}
		if held := w.timers.byID[int64(item.Event)]; held != nil {
			item.Value = held.value
		}
		items = append(items, item)
	}
	return items
}

// sortedItems relies on the ids that one tick gives out counting down.
func (w *World) sortedItems() []*timer {
	return slices.SortedFunc(maps.Values(w.quarantine.items), func(a, b *timer) int {
		return cmp.Or(cmp.Compare(itemOf(a).Date, itemOf(b).Date), cmp.Compare(b.id, a.id))
	})
}

// releaseByOrder retries or drops the item with an id, or with 0 every item.
func (w *World) releaseByOrder(action tick.AdminAction, id int64) error {
	release := w.retry
	if action == tick.Drop {
		release = w.drop
	}
	if id != 0 {
		t := w.quarantine.items[id]
		if t == nil {
			return fmt.Errorf("item %d is no longer in quarantine, or is asleep", id)
		}
		return release(t)
	}
	var first error
	failed := 0
	for _, t := range w.sortedItems() {
		if w.quarantine.items[t.id] != t {
			continue // It went with an earlier one.
		}
		if err := release(t); err != nil {
			first = cmp.Or(first, err)
			failed++
		}
	}
	if failed > 1 {
		return fmt.Errorf("%d items are still in quarantine; the first: %w", failed, first)
	}
	return first
}

// drop also lifts the block that had kept the item's handler from running, if one had.
func (w *World) drop(t *timer) error {
	item := itemOf(t)
	w.removeItem(t)
	for _, bar := range slices.Clone(w.quarantine.bars[item.Call.Code]) {
		if other := itemOf(bar); other.Sort == CallSort && other.Call == item.Call {
			w.removeItem(bar)
		}
	}
	return nil
}

func (w *World) retry(t *timer) error {
	item := itemOf(t)
	held := w.timers.byID[int64(item.Event)]
	if item.Sort == SectorSort && w.sectors != nil {
		return w.retrySector(t)
	}
	if held == nil { // Code may run again, or the event's type has been retired.
		return w.drop(t)
	}
	again := &task{
		sort: item.Sort, about: w.subjectOf(t), owner: t.entity, event: held.value, replyError: item.ReplyError,
	}
	if item.Sort == TimerSort {
		again.timer = held.id
	}
	if reply := w.timers.byID[int64(item.Reply)]; reply != nil {
		again.reply = reply.value
	}
	handlers, err := pickHandlers(w.handlersOf(again), item.Call.Code)
	if err != nil {
		return err
	}
	_ = w.drop(t)
	for _, h := range handlers {
		if f := w.performWith(h, again); f != nil {
			err = failedAgain(f)
		}
	}
	return err
}

func (w *World) subjectOf(t *timer) subject {
	call := itemOf(t).Call
	return subject{player: call.Player, entity: ecs.ID(call.Entity), timer: call.Timer}
}

func failedAgain(f *fault) error {
	return fmt.Errorf("%s failed again, so it is still in quarantine: %s", f.Code, f.Text)
}

// pickHandlers finds the handler that failed, perhaps in another build. The others have had the event already.
func pickHandlers(all []*rules.Handler, label string) ([]*rules.Handler, error) {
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
	_ = w.drop(t)
	for at, id := range w.sectors.failed { // One at most has the id, so the order does not matter.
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

func (w *World) handlersOf(t *task) []*rules.Handler {
	return w.handlers(occasion{triggers[t.sort], reflect.TypeOf(t.event).Elem()})
}
