package world

import (
	"cmp"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// The quarantine holds what game code has failed on, until an operator retries or drops it. Each
// item is a timer that never falls due and carries a Quarantined. The event that the handler was
// given is in another such timer. See keepForever for why.

// These limit the events that are quarantined for one handler.
const (
	maxQuarantinedPerWorld = 10_000
	maxQuarantinedPerOwner = 256 // This limit is for one entity, or for one player.
)

// Quarantined is the built-in event "_quarantined", which describes one item. Its field names are stored.
type Quarantined struct {
	Sort   Sort
	Call   tick.Call // Call is the call that failed.
	Reason string
	Date   int64 // Date is when it failed, in Unix milliseconds.

	Event      timerID // Event is the timer that holds the event which the handler was given, or 0.
	Reply      timerID // Reply is the timer that holds a request's reply, or 0.
	ReplyError string  // ReplyError is the error that came instead of a reply.
}

// Sort says what an item in quarantine is, by the word that the console uses.
type Sort string

// These are the sorts of item.
const (
	TimerSort  Sort = "timer"
	EventSort  Sort = "event"
	PostSort   Sort = "post"
	ReplySort  Sort = "reply"
	SectorSort Sort = "sector" // OnSector failed on this sector.
	EntitySort Sort = "entity" // A system failed on this entity, and now skips it.
	CallSort   Sort = "call"   // This call got stuck or ended the process, and is not made again.
)

// isSaved is false for entities and sectors, because after a restart the code that failed on them
// runs again by itself.
func (s Sort) isSaved() bool { return s != EntitySort && s != SectorSort }

// isBlocker reports whether an item of this sort keeps game code from running.
func (s Sort) isBlocker() bool { return s == EntitySort || s == CallSort }

// quarantine indexes the timers that carry a Quarantined. Its maps are nil until it has had one.
type quarantine struct {
	items    map[int64]*timer    // items finds an item by its id.
	byEvent  map[timerID]*timer  // byEvent finds an item by the timer that holds its event.
	blockers map[string][]*timer // blockers finds the items that hold back a system or handler, by its label.
	counts   map[countKey]int    // counts has the number of items under each limit.

	cooldowns map[cooldownKey]uint64 // cooldowns gives the tick from which the code may run again.
}

// countKey names a set of items that count towards the same limit.
type countKey struct {
	owner  ecs.ID
	code   string
	player string // With "" for the player, the set has every item of that owner and code.
}

// itemOf returns the item that a timer carries, or nil if it carries anything else.
func itemOf(t *timer) *Quarantined {
	item, _ := t.value.(*Quarantined)
	return item
}

func (q *quarantine) timerAdded(t *timer) {
	item := itemOf(t)
	if item == nil {
		return
	}
	if q.items == nil {
		q.items = map[int64]*timer{}
		q.byEvent = map[timerID]*timer{}
		q.blockers = map[string][]*timer{}
		q.counts = map[countKey]int{}
	}
	q.items[t.id] = t
	q.addToCounts(t.entity, &item.Call, 1)
	if item.Event != 0 {
		q.byEvent[item.Event] = t
	}
	if item.Sort.isBlocker() {
		q.blockers[item.Call.Code] = append(q.blockers[item.Call.Code], t)
	}
}

func (q *quarantine) timerRemoved(t *timer) {
	item := itemOf(t)
	if item == nil {
		return
	}
	code := item.Call.Code
	delete(q.items, t.id)
	delete(q.byEvent, item.Event)
	q.addToCounts(t.entity, &item.Call, -1)
	if item.Sort.isBlocker() {
		q.blockers[code] = slices.DeleteFunc(q.blockers[code], func(other *timer) bool { return other == t })
	}
	if len(q.blockers[code]) == 0 {
		delete(q.blockers, code)
	}
}

// addToCounts changes the count for all players, and the count for the call's player if it has one.
func (q *quarantine) addToCounts(owner ecs.ID, call *tick.Call, change int) {
	for _, player := range slices.Compact([]string{"", call.Player}) {
		key := countKey{owner, call.Code, player}
		q.counts[key] += change
		if q.counts[key] == 0 {
			delete(q.counts, key)
		}
	}
}

// isFull reports whether one more item for a call would be over a limit.
func (q *quarantine) isFull(owner ecs.ID, call *tick.Call) bool {
	total := q.counts[countKey{owner, call.Code, ""}]
	if owner != 0 {
		return total >= maxQuarantinedPerOwner
	}
	fullForPlayer := call.Player != "" && q.counts[countKey{0, call.Code, call.Player}] >= maxQuarantinedPerOwner
	return fullForPlayer || total >= maxQuarantinedPerWorld
}

// oldestFirst lists the items. Within one tick, their ids count down.
func (q *quarantine) oldestFirst() []*timer {
	return slices.SortedFunc(maps.Values(q.items), func(a, b *timer) int {
		return cmp.Or(cmp.Compare(itemOf(a).Date, itemOf(b).Date), cmp.Compare(b.id, a.id))
	})
}

// Quarantined counts the items in quarantine that are awake.
func (w *World) Quarantined() int { return len(w.quarantine.items) }

// addItem puts an item in quarantine. It is kept with its owner, or with the world if that is 0.
func (w *World) addItem(owner ecs.ID, item *Quarantined) timerID {
	item.Date = w.date
	return w.keepForever(0, owner, item)
}

// removeItem takes an item out of quarantine, together with the event and the reply that it holds.
func (w *World) removeItem(t *timer) {
	item := itemOf(t)
	for _, part := range [...]*timer{t, w.timers.find(item.Event), w.timers.find(item.Reply)} {
		if part != nil {
			w.deleteTimer(part)
		}
	}
}

// parkQuarantinedEvents runs in the last tick of a world that is to be deleted. An event that is
// durable, or that a player caused, may carry something of value. So it becomes a parked post,
// which an operator can still find.
func (w *World) parkQuarantinedEvents() {
	for _, t := range w.quarantine.oldestFirst() {
		item := itemOf(t)
		event := w.timers.find(item.Event)
		if event == nil {
			continue
		}
		wasInCharacter := t.entity != 0 && item.Call.Entity == 0
		byPlayer := item.Call.Player != "" || wasInCharacter
		mayCarryValue := byPlayer || w.game.TypeOf(rules.Event, event.value).Has(rules.Durable)
		if !mayCarryValue {
			continue
		}
		post := tick.Post{
			To:       tick.Address{World: w.ID()},
			Event:    w.game.Exported(event.value),
			Envelope: tick.Envelope{Sender: item.Call.Player, Sent: w.momentFor(event.value)},
		}
		reason := rules.FailureReason(item.Call.Code, item.Reason) + "; its world has closed"
		w.storePost(rules.ParkPost(post, reason), "")
	}
}
