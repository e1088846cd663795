package world

import (
	"cmp"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// In milliseconds.
const (
	savePeriod = 1000
	stallTime  = 30_000
)

const stalledText = "the world is paused, because it has not been able to save for 30 s"

// handedOver is the last save that the world made.
type handedOver struct {
	number   uint64
	tick     uint64
	date     int64
	inFlight bool
	dozing   bool  // the world may have had no tick since
	dozed    int64 // for how long it had none
}

// waited returns for how long the save has been in flight. It counts ticks where it can, since a date may jump.
func (s *handedOver) waited(w *World) int64 {
	if s.dozing {
		s.dozing, s.dozed = false, max(w.date-s.date, 0)
	}
	return s.dozed + int64(w.tick-s.tick)*1000/int64(w.config.Kind.TickRate)
}

func (w *World) stalled() bool { return w.ledger != nil && w.ledger.stalled }

// hearStore takes what the inbox says of saves.
func (w *World) hearStore(in tick.In) {
	l := w.ledger
	if l == nil {
		return
	}
	if in.Flush > l.next.Flush {
		l.next.Flush, l.urgent = in.Flush, true
	}
	if l.last.inFlight && in.Saved >= l.last.number {
		l.last.inFlight = false
		w.sectorsSaved(l.last.number)
	}
	l.stalled = l.last.inFlight && l.last.waited(w) >= stallTime
	w.setClock()
}

// save hands over what has changed, if it is time to. It copies values, and leaves the encoding to others.
func (w *World) save() {
	if w.parking() {
		w.park()
	}
	l := w.ledger
	if l == nil || w.closing == nil && !w.saveIsDue() {
		return
	}
	w.reshelve()
	l.next.Delete = w.over && !w.outlastsClosing()
	if l.next.Delete {
		w.parkHeld()
	}
	for _, s := range slices.SortedFunc(maps.Keys(l.stale), compareShelves) {
		if p := w.roster.bySeat[s.owner]; p != nil && !p.spectator {
			p.version++
			l.next.Characters = append(l.next.Characters, w.holding(p))
		} else if s.owner == 0 && !l.next.Delete {
			l.next.Rows = append(l.next.Rows, w.row(s))
		}
	}
	l.stale = make(map[shelf]bool, len(l.stale)) // a cleared map would cost every later save as much as the largest
	save := l.next
	save.Header = w.Header()
	w.out.Save = &save
	l.last = handedOver{number: save.Number, tick: w.tick, date: w.date, inFlight: true, dozing: w.quiet()}
	l.next, l.urgent = tick.Save{Number: save.Number + 1, Flush: save.Flush}, false
}

// outlastsClosing reports whether the world is kept in the store once it is over. What a durable post has brought is
// deleted only if the game closes the world, or if nobody could ever open it again.
func (w *World) outlastsClosing() bool {
	return w.config.Kind.Persistent || w.retained && w.idle && !rules.IsSecret(w.config.Key)
}

// park readies the players for the world's next run, which gets an Unsaved world whole.
func (w *World) park() {
	for p := range w.roster.all {
		w.resumeState(p).Settled = !p.untold
	}
	if w.handsOver {
		entities, characters := w.Contents()
		w.out.Handover = &tick.Handover{Snapshot: tick.Snapshot{Header: w.Header(), Entities: entities}, Characters: characters}
	}
}

// saveIsDue has all worlds save as each second of the date begins, so that the store can write them together. It also
// counts ticks, for a date that stands still.
func (w *World) saveIsDue() bool {
	last, rate := w.ledger.last, w.config.Kind.TickRate
	return !last.inFlight && (w.ledger.urgent || w.tick-last.tick >= uint64(rate) || w.date/savePeriod != last.date/savePeriod)
}

// saveLeaver puts a character in the next save as it is now, and asks for that at once: the player cannot enter any
// world until it is committed.
func (w *World) saveLeaver(p *player, to tick.WorldID) {
	if l := w.ledger; l != nil && p.spectator {
		l.next.LeftSpectators, l.urgent = append(l.next.LeftSpectators, p.seat), true
	} else if l != nil {
		p.version++
		holding := w.holding(p)
		holding.Leaving, holding.To = true, to
		w.absent.noteDeparture(holding.Character.Entities)
		l.next.Characters, l.urgent = append(l.next.Characters, holding), true
	}
}

func (w *World) row(s shelf) tick.Row {
	slots := w.ledger.shelves.Of(s)
	row := tick.Row{RowKey: s.RowKey, Entities: make([]tick.Entity, len(slots))}
	for i, slot := range slots {
		row.Entities[i] = w.capture(slot)
	}
	slices.SortFunc(row.Entities, func(a, b tick.Entity) int { return cmp.Compare(a.ID, b.ID) })
	return row
}

func compareShelves(a, b shelf) int {
	if a.Home.Placed != b.Home.Placed {
		if a.Home.Placed {
			return 1
		}
		return -1
	}
	return cmp.Or(cmp.Compare(a.owner, b.owner), cmp.Compare(a.Home.X, b.Home.X), cmp.Compare(a.Home.Y, b.Home.Y), cmp.Compare(a.Block, b.Block))
}
