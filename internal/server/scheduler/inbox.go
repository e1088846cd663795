package scheduler

import (
	"sync/atomic"

	"github.com/orrery/orrery/internal/engine/tick"
)

const (
	maxQueued       = 256  // of one player's commands, and as many inputs, waiting for a tick
	commandsPerTick = 16   // from one player
	maxOffered      = 4096 // requests and posts that are not stored, waiting for a tick
)

// Inbox collects what is sent to a world. Anyone may post to it, and the world takes from it, and neither
// ever waits for the other: it is a list to which posts are added with compare-and-swap.
type Inbox struct {
	newest          atomic.Pointer[letter]
	stop, idle      atomic.Bool
	saved, flush    atomic.Uint64
	offered         atomic.Int32
	stirred, dozing atomic.Bool
	hurry           atomic.Pointer[func()] // has the world visited; nil once it has ended, so that this does not keep it in memory
	looks           chan func()            // to be run between ticks
	looked          atomic.Bool            // looks may have one

	// The taker's.
	round, tick, horizon uint64
	carried              *letter // oldest first
	taken                tick.In
}

type letter struct {
	next  *letter
	from  *Mailbox // nil if it has fill
	fill  func(*tick.In)
	post  any // the event of a post that is not stored, which fill adds
	act   tick.Act
	leave *tick.Leave
	due   uint64 // the tick that it waits for, once a Take has seen it
}

// Mailbox is one seat's way into an inbox. One goroutine at a time posts to it.
type Mailbox struct {
	inbox  *Inbox
	seat   tick.Seat
	queued [tick.Release + 1]atomic.Int32 // by verb

	// The taker's, for the round in which it last saw a letter from here.
	round    uint64
	commands int
	waiting  bool // a letter was held over, so the later ones are too
}

// NewInbox makes an empty inbox.
func NewInbox() *Inbox { return &Inbox{looks: make(chan func(), maxLooks)} }

// Mailbox makes the mailbox of a seat that has entered the world.
func (i *Inbox) Mailbox(seat tick.Seat) *Mailbox { return &Mailbox{inbox: i, seat: seat} }

// Send has the next tick's inbox filled by a function, so that all that it adds arrives together.
func (i *Inbox) Send(fill func(in *tick.In)) { i.add(&letter{fill: fill}) }

// Post queues an act, unless the player has too many of its kind waiting.
func (m *Mailbox) Post(act tick.Act) bool {
	if m.queued[act.Kind].Load() >= maxQueued {
		return false
	}
	m.queued[act.Kind].Add(1)
	act.Seat = m.seat
	m.send(&letter{act: act})
	return true
}

// Leave ends the seat, once all that was posted before has been taken.
func (m *Mailbox) Leave(cause tick.LeaveCause) {
	m.send(&letter{leave: &tick.Leave{Seat: m.seat, Cause: cause}})
}

func (m *Mailbox) send(l *letter) {
	l.from = m
	m.inbox.add(l)
}

func (i *Inbox) add(l *letter) {
	for l.next = i.newest.Load(); !i.newest.CompareAndSwap(l.next, l); {
		l.next = i.newest.Load()
	}
	i.Nudge()
}

// Offer is Send for what anyone may send any amount of. It reports false if too much of that is waiting.
func (i *Inbox) Offer(fill func(in *tick.In)) bool { return i.offer(fill, nil) }

func (i *Inbox) offer(fill func(in *tick.In), post any) bool {
	if i.offered.Add(1) > maxOffered {
		i.offered.Add(-1)
		return false
	}
	i.add(&letter{post: post, fill: func(in *tick.In) {
		i.offered.Add(-1)
		fill(in)
	}})
	return true
}

// Deliver queues a post, unless it is not stored and too many such are waiting. Stored ones are limited by their giver.
func (i *Inbox) Deliver(post tick.Delivery) bool {
	fill := func(in *tick.In) { in.Posts = append(in.Posts, post) }
	if post.ID == "" {
		return i.offer(fill, post.Event)
	}
	i.Send(fill)
	return true
}

// Unread empties the inbox of a world that has no more ticks, and returns the events of its posts that are not stored.
func (i *Inbox) Unread() (events []any) {
	for l := reversed(i.newest.Swap(nil)); l != nil; l = l.next {
		if l.post != nil {
			events = append(events, l.post)
		}
	}
	return events
}

// Loaded queues sectors that the world asked for.
func (i *Inbox) Loaded(sectors []tick.SectorContents) {
	i.Send(func(in *tick.In) { in.Sectors = append(in.Sectors, sectors...) })
}

// Nudge sees that there is another tick, even in a quiet world.
func (i *Inbox) Nudge() {
	if !i.stirred.Swap(true) && i.dozing.Load() {
		i.wake()
	}
}

func (i *Inbox) wake() {
	if hurry := i.hurry.Load(); hurry != nil {
		(*hurry)()
	}
}

// doze reports whether nothing has been sent since the last Take. If so, whatever is sent next wakes the world.
func (i *Inbox) doze() bool {
	i.dozing.Store(true)
	i.answerLooks()
	if i.carried == nil && !i.stirred.Load() {
		return true
	}
	i.dozing.Store(false)
	return false
}

// Saved says that a save has been committed.
func (i *Inbox) Saved(number uint64) { i.saved.Store(number) }

// Flush asks for a save, and returns a number that the Flush of that save will have reached.
func (i *Inbox) Flush() uint64 {
	defer i.Nudge()
	return i.flush.Add(1)
}

// SetIdle says that the stop to come is for lack of players.
func (i *Inbox) SetIdle() { i.idle.Store(true) }

// Stop makes the next tick the world's last, and has it run now.
func (i *Inbox) Stop() {
	if !i.stop.Swap(true) {
		i.stirred.Store(true)
		i.wake()
	}
}

// Take returns the inbox of the tick with that number. Its Acts are good until the next call. An act for a later tick
// waits for it, and its player's other letters behind it, unless that is more than a second away.
func (i *Inbox) Take(date int64, number uint64, tickRate int) tick.In {
	i.round++
	i.tick, i.horizon = number, number+uint64(tickRate)
	i.stirred.Store(false)
	clear(i.taken.Acts)
	i.taken = tick.In{Date: date, Stop: i.stop.Load(), Deserted: i.idle.Load(), Saved: i.saved.Load(), Flush: i.flush.Load(), Acts: i.taken.Acts[:0]}
	lists := [...]*letter{i.carried, reversed(i.newest.Swap(nil))}
	i.carried = nil
	carry := &i.carried
	for _, next := range lists {
		for next != nil {
			l := next
			next, l.next = l.next, nil
			if !i.deliver(l, &i.taken) {
				*carry, carry = l, &l.next
			}
		}
	}
	return i.taken
}

// deliver adds a letter to in, or reports that it must wait for a later tick.
func (i *Inbox) deliver(l *letter, in *tick.In) bool {
	m := l.from
	if m == nil {
		l.fill(in)
		return true
	}
	first := m.round != i.round
	if first {
		m.round, m.commands, m.waiting = i.round, 0, false
	}
	if l.act.Kind == tick.Command {
		m.commands++
	}
	if l.due == 0 {
		l.due = i.tick
		if l.act.For <= i.horizon {
			l.due = max(l.act.For, i.tick)
		}
	}
	// Any tick but the last takes leaves before all else, so a leave waits until it is its seat's only letter.
	m.waiting = !in.Stop && (m.waiting || l.due > i.tick || l.leave != nil && !first || m.commands > commandsPerTick)
	if m.waiting {
		return false
	}
	switch {
	case l.leave != nil:
		in.Leaves = append(in.Leaves, *l.leave)
	default:
		in.Acts = append(in.Acts, l.act)
		m.queued[l.act.Kind].Add(-1)
	}
	return true
}

func reversed(l *letter) (head *letter) {
	for l != nil {
		l.next, head, l = head, l, l.next
	}
	return head
}
