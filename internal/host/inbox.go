package host

import (
	"sync/atomic"

	"github.com/orrery/orrery/internal/tick"
)

const (
	maxQueued       = 256  // of one player's commands, and as many inputs, waiting for a tick
	commandsPerTick = 16   // from one player
	maxPosts        = 4096 // that are not stored, waiting for a tick
)

// Inbox collects what is sent to a world. Anyone may post to it, and the world's goroutine takes from it, and neither
// ever waits for the other: it is a list to which posts are added with compare-and-swap.
type Inbox struct {
	newest       atomic.Pointer[letter]
	stop, idle   atomic.Bool
	saved, flush atomic.Uint64
	posts        atomic.Int32

	// The taker's.
	round   uint64
	carried *letter // oldest first
	acts    []tick.Act
}

type letter struct {
	next    *letter
	from    *Mailbox // nil for a post or sectors
	post    *tick.Delivery
	sectors []tick.Contents
	act     tick.Act
	join    *tick.Join
	leave   *tick.Leave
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

// Join asks for a player to be let in.
func (i *Inbox) Join(join tick.Join) *Mailbox {
	m := &Mailbox{inbox: i, seat: join.Seat}
	m.send(&letter{join: &join})
	return m
}

// Post queues an act, unless the player has too many of its kind waiting.
func (m *Mailbox) Post(act tick.Act) bool {
	if m.queued[act.Verb].Load() >= maxQueued {
		return false
	}
	m.queued[act.Verb].Add(1)
	act.Seat = m.seat
	m.send(&letter{act: act})
	return true
}

// Leave ends the seat, once all that was posted before has been taken.
func (m *Mailbox) Leave(cause tick.Cause) {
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
}

// Deliver queues a post, unless it is not stored and too many such are waiting. Stored ones are limited by their giver.
func (i *Inbox) Deliver(post tick.Delivery) bool {
	if post.ID == "" && i.posts.Add(1) > maxPosts {
		i.posts.Add(-1)
		return false
	}
	i.add(&letter{post: &post})
	return true
}

// Loaded queues sectors that the world asked for.
func (i *Inbox) Loaded(sectors []tick.Contents) { i.add(&letter{sectors: sectors}) }

// Saved says that a save has been committed.
func (i *Inbox) Saved(number uint64) { i.saved.Store(number) }

// Flush asks for a save, and returns a number that the Flush of that save will have reached.
func (i *Inbox) Flush() uint64 { return i.flush.Add(1) }

// SetIdle says that the stop to come is for lack of players.
func (i *Inbox) SetIdle() { i.idle.Store(true) }

// Stop makes the next tick the world's last.
func (i *Inbox) Stop() { i.stop.Store(true) }

// Take returns the next tick's inbox. Its Acts are good until the next call.
func (i *Inbox) Take(date int64) tick.In {
	i.round++
	clear(i.acts)
	in := tick.In{Date: date, Stop: i.stop.Load(), Idle: i.idle.Load(), Saved: i.saved.Load(), Flush: i.flush.Load(), Acts: i.acts[:0]}
	lists := [...]*letter{i.carried, reversed(i.newest.Swap(nil))}
	i.carried = nil
	carry := &i.carried
	for _, next := range lists {
		for next != nil {
			l := next
			if next, l.next = l.next, nil; !i.deliver(l, &in) {
				*carry, carry = l, &l.next
			}
		}
	}
	i.acts = in.Acts
	return in
}

// deliver adds a letter to in, or reports that it must wait for a later tick.
func (i *Inbox) deliver(l *letter, in *tick.In) bool {
	m := l.from
	if m == nil {
		if in.Sectors = append(in.Sectors, l.sectors...); l.post != nil {
			if in.Posts = append(in.Posts, *l.post); l.post.ID == "" {
				i.posts.Add(-1)
			}
		}
		return true
	}
	first := m.round != i.round
	if first {
		m.round, m.commands, m.waiting = i.round, 0, false
	}
	if l.act.Verb == tick.Command {
		m.commands++
	}
	// A tick takes leaves before all else, so a leave waits until it is its seat's only letter.
	if m.waiting = m.waiting || l.leave != nil && !first || m.commands > commandsPerTick && !in.Stop; m.waiting {
		return false
	}
	switch {
	case l.join != nil:
		in.Joins = append(in.Joins, *l.join)
	case l.leave != nil:
		in.Leaves = append(in.Leaves, *l.leave)
	default:
		in.Acts = append(in.Acts, l.act)
		m.queued[l.act.Verb].Add(-1)
	}
	return true
}

func reversed(l *letter) (head *letter) {
	for l != nil {
		l.next, head, l = head, l, l.next
	}
	return head
}
