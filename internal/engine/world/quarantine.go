package world

import (
	"math"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// What is in quarantine is kept as timers that never fall due. One carries a Quarantined, and others the events that it
// speaks of. So it is undone, saved, exported and migrated as timers are, and it sleeps, travels and dies with its entity.

// never is the date of a timer that holds something in quarantine.
const never = math.MaxInt64

// The most events that are kept for one handler: by the world in all, and by one entity or for one player.
const maxHeldByWorld, maxHeldByOne = 10_000, 256

// timerID is a field that names a timer, as sim.Timer does.
type timerID int

// Quarantined is the built-in event "_quarantined", which describes one item.
type Quarantined struct {
	Sort   Sort
	Call   tick.Call // The call that failed.
	Reason string
	Date   int64 // When it did, in Unix milliseconds.

	Event      timerID // The timer that holds the event which the handler was given, or 0.
	Reply      timerID // The timer that holds a request's reply, or 0.
	ReplyError string  // What came in place of that reply.
}

// Sort says what an item in quarantine is, by the word that the console uses.
type Sort string

// The sorts of item. An entity and a sector are not saved as quarantined, since the code that failed on them runs again
// by itself after a restart.
const (
	TimerSort  Sort = "timer"
	EventSort  Sort = "event"
	PostSort   Sort = "post"
	ReplySort  Sort = "reply"
	SectorSort Sort = "sector"
	EntitySort Sort = "entity" // A system passes over it.
	CallSort   Sort = "call"   // It got stuck or ended the process, and is not made again.
)

// triggers gives the handlers that each sort of event goes to.
var triggers = map[Sort]rules.Trigger{TimerSort: rules.OnTimer, EventSort: rules.OnEvent, PostSort: rules.OnPost, ReplySort: rules.OnReply}

func (s Sort) saved() bool { return s != EntitySort && s != SectorSort }

// bars reports whether an item of the sort keeps game code from running.
func (s Sort) bars() bool { return s == EntitySort || s == CallSort }

// quarantine indexes the timers that carry a Quarantined. Its maps are nil until it has had one.
type quarantine struct {
	items   map[int64]*timer    // By id.
	byEvent map[timerID]*timer  // By the timer that holds its event.
	bars    map[string][]*timer // The items that keep a system or a handler from running, by its label.
	counts  map[holder]int

	restUntil map[resting]uint64 // The tick before which it does not run.
	idTick    uint64             // The tick in which lastID was given out.
	lastID    int64
}

// holder is whose events a limit counts together.
type holder struct {
	entity ecs.ID
	code   string
	player string // With "", those of all players and of none.
}

// count adds to the counts that an item is in.
func (q *quarantine) count(t *timer, call *tick.Call, change int) {
	for _, player := range slices.Compact([]string{"", call.Player}) {
		of := holder{t.entity, call.Code, player}
		q.counts[of] += change
		if q.counts[of] == 0 {
			delete(q.counts, of)
		}
	}
}

func (q *quarantine) full(owner ecs.ID, call *tick.Call) bool {
	if owner != 0 {
		return q.counts[holder{owner, call.Code, ""}] >= maxHeldByOne
	}
	playersFull := call.Player != "" && q.counts[holder{0, call.Code, call.Player}] >= maxHeldByOne
	return playersFull || q.counts[holder{0, call.Code, ""}] >= maxHeldByWorld
}

// itemOf returns nil for a timer that carries anything else.
func itemOf(t *timer) *Quarantined {
	item, _ := t.value.(*Quarantined)
	return item
}

func (q *quarantine) add(t *timer, item *Quarantined) {
	if q.items == nil {
		q.items, q.byEvent = map[int64]*timer{}, map[timerID]*timer{}
		q.bars, q.counts = map[string][]*timer{}, map[holder]int{}
	}
	code := item.Call.Code
	q.items[t.id] = t
	q.count(t, &item.Call, 1)
	if item.Event != 0 {
		q.byEvent[item.Event] = t
	}
	if item.Sort.bars() {
		q.bars[code] = append(q.bars[code], t)
	}
}

func (q *quarantine) remove(t *timer, item *Quarantined) {
	code := item.Call.Code
	delete(q.items, t.id)
	delete(q.byEvent, item.Event)
	q.count(t, &item.Call, -1)
	if item.Sort.bars() {
		q.bars[code] = slices.DeleteFunc(q.bars[code], func(other *timer) bool { return other == t })
	}
	if len(q.bars[code]) == 0 {
		delete(q.bars, code)
	}
}

// Quarantined counts the items in quarantine that are awake.
func (w *World) Quarantined() int { return len(w.quarantine.items) }

// newQuarantineID gives out negative ids that follow from the tick, so the game's own timers get the ids that they
// would have had without the failure.
func (w *World) newQuarantineID() int64 {
	q := &w.quarantine
	if q.idTick != w.tick {
		q.idTick, q.lastID = w.tick, -int64(w.tick)<<20
	}
	q.lastID--
	for w.timers.byID[q.lastID] != nil {
		q.lastID--
	}
	return q.lastID
}

// keepForever puts a value in a timer that never falls due, and returns that timer's id. It takes a new id unless it
// is given one that is free.
func (w *World) keepForever(id int64, owner ecs.ID, value any) timerID {
	if id == 0 || w.timers.byID[id] != nil {
		id = w.newQuarantineID()
	}
	t := &timer{id: id, entity: owner, dated: true, due: never, value: value}
	w.addTimer(t)
	w.touchOwner(t)
	return timerID(id)
}

func (w *World) addItem(owner ecs.ID, item *Quarantined) timerID {
	item.Date = w.date
	return w.keepForever(0, owner, item)
}

// removeItem takes an item out of quarantine, with the events that it holds.
func (w *World) removeItem(t *timer) {
	item := itemOf(t)
	for _, part := range [...]*timer{t, w.timers.byID[int64(item.Event)], w.timers.byID[int64(item.Reply)]} {
		if part != nil {
			w.removeTimer(part)
			w.touchOwner(part)
		}
	}
}

// task is an event that one handler is to be given, and that is quarantined if the handler fails.
type task struct {
	sort  Sort
	about subject
	owner ecs.ID // The entity that the handler is given, or 0.
	event any    // A pointer.
	timer int64  // The id under which the game knows a timer, so that it can still cancel it.

	// These are what came of a request.
	reply      any
	replyError string
}

// perform gives a task to each handler that takes it.
func (w *World) perform(t *task) {
	for _, h := range w.handlersOf(t) {
		_ = w.performWith(h, t)
	}
}

func (w *World) performWith(h *rules.Handler, t *task) *fault {
	f := faultOf(w.run(h, t.about, t.owner, t.argumentFor(h)))
	if f != nil {
		w.hold(t, f)
	}
	return f
}

// hold quarantines a task for the handler that failed on it.
func (w *World) hold(t *task, f *fault) {
	owner := t.owner
	if _, alive := w.table.Slot(owner); !alive && owner != 0 {
		w.report(f, "the handler was undone, and its entity has been destroyed")
		return
	}
	if w.quarantine.full(owner, &f.Call) {
		w.report(f, "the handler was undone, and its "+string(t.sort)+" dropped, since its quarantine is full")
		return
	}
	item := &Quarantined{Sort: t.sort, Call: f.Call, Reason: f.Text, ReplyError: t.replyError}
	item.Event = w.keepForever(t.timer, owner, t.event)
	if t.reply != nil {
		item.Reply = w.keepForever(0, owner, t.reply)
	}
	w.addItem(owner, item)
	w.report(f, "the handler was undone, and its "+string(t.sort)+" quarantined")
}

// parkHeld follows the last tick of a world that is to be deleted. The events in its quarantine that may carry value,
// being durable or a player's doing, are parked in the store, where an operator still finds them.
func (w *World) parkHeld() {
	for _, t := range w.sortedItems() {
		item := itemOf(t)
		held := w.timers.byID[int64(item.Event)]
		if held == nil || item.Call.Player == "" && !w.game.MustType(rules.Event, reflect.TypeOf(held.value).Elem()).Has(rules.Durable) {
			continue
		}
		post := tick.Post{To: tick.Address{World: w.ID()}, Event: w.game.Exported(held.value), Envelope: tick.Envelope{Sender: item.Call.Player}}
		w.lastPost++
		w.store(rules.ParkPost(post, item.Call.Code+" failed: "+item.Reason+"; its world has closed"))
	}
}
