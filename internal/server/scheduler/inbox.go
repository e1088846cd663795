package scheduler

import (
	"sync/atomic"

	"github.com/orrery/orrery/internal/engine/tick"
)

const (
	// maxOffered is how many requests and plain posts may wait for a tick.
	maxOffered = 4096
	// commandsPerTick is how many commands a tick takes from one player.
	commandsPerTick = 16
)

// Inbox collects what is sent to a world. Any goroutine may send, the world's runner takes, and
// neither ever waits for the other: it is a list to which entries are added with compare-and-swap.
type Inbox struct {
	newest    atomic.Pointer[entry]
	offered   atomic.Int32
	stop      atomic.Bool
	deserted  atomic.Bool   // The stop is for lack of players.
	lastSaved atomic.Uint64 // The number of the last save that was committed.
	flushes   atomic.Uint64 // How many saves have been asked for.

	nudged atomic.Bool // Something has been sent since the last Take.
	idle   atomic.Bool // The world has no turn scheduled, and must be woken.
	// onWake gets the world a turn. It is nil once the world has ended, so that whoever still holds
	// the inbox does not keep the world in memory.
	onWake atomic.Pointer[func()]

	inspections    chan func() // They run between two ticks.
	hasInspections atomic.Bool // It is cheaper to read than the channel's length.

	// Only the caller of Take uses these.
	round    uint64 // It counts the calls of Take.
	tick     uint64 // The tick that is being filled.
	horizon  uint64 // The last tick for which an act may wait.
	deferred *entry // What waits for a later tick, oldest first.
	taken    tick.In
}

// entry is one thing that has been sent. It has either a mailbox, with an act or a leave, or a fill.
type entry struct {
	next      *entry
	from      *Mailbox
	fill      func(*tick.In)
	plainPost *tick.Delivery // What fill adds, if that is a post which is not stored.
	reply     *tick.Reply    // What fill adds, if that is a reply.
	act       tick.Act
	leave     *tick.Leave
	due       uint64 // The tick that it waits for, once a Take has seen it.
}

// NewInbox makes an empty inbox.
func NewInbox() *Inbox { return &Inbox{inspections: make(chan func(), maxInspections)} }

// Send has a function add to the next tick's inbox, so that all that it adds arrives together.
func (i *Inbox) Send(fill func(in *tick.In)) { i.add(&entry{fill: fill}) }

func (i *Inbox) add(e *entry) {
	for {
		e.next = i.newest.Load()
		if i.newest.CompareAndSwap(e.next, e) {
			break
		}
	}
	i.Nudge()
}

// Offer is Send for what anyone may send any amount of. It reports false if too much is waiting.
func (i *Inbox) Offer(fill func(in *tick.In)) bool { return i.offer(fill, nil) }

func (i *Inbox) offer(fill func(in *tick.In), plainPost *tick.Delivery) bool {
	if i.offered.Add(1) > maxOffered {
		i.offered.Add(-1)
		return false
	}
	i.add(&entry{plainPost: plainPost, fill: func(in *tick.In) {
		i.offered.Add(-1)
		fill(in)
	}})
	return true
}

// Deliver queues a post. It refuses a plain post if too many are waiting. The caller limits the
// stored posts that it delivers.
func (i *Inbox) Deliver(post tick.Delivery) bool {
	fill := func(in *tick.In) { in.Posts = append(in.Posts, post) }
	if post.ID == "" {
		return i.offer(fill, &post)
	}
	i.Send(fill)
	return true
}

// DrainPlainPosts empties the inbox of a world that has no more ticks, and returns the plain posts that
// were in it.
func (i *Inbox) DrainPlainPosts() (posts []tick.Delivery) {
	for e := reversed(i.newest.Swap(nil)); e != nil; e = e.next {
		if e.plainPost != nil {
			posts = append(posts, *e.plainPost)
		}
	}
	return posts
}

// Reply queues the reply to one of the world's requests.
func (i *Inbox) Reply(reply tick.Reply) {
	i.add(&entry{reply: &reply, fill: func(in *tick.In) { in.Replies = append(in.Replies, reply) }})
}

// WaitingReplies lists the replies in the inbox of a world that has no more ticks. It must be called
// before DrainPlainPosts.
func (i *Inbox) WaitingReplies() (replies []tick.Reply) {
	for e := i.newest.Load(); e != nil; e = e.next {
		if e.reply != nil {
			replies = append(replies, *e.reply)
		}
	}
	return replies
}

// Loaded queues sectors that the world asked for.
func (i *Inbox) Loaded(sectors []tick.SectorContents) {
	i.Send(func(in *tick.In) { in.Sectors = append(in.Sectors, sectors...) })
}

// Saved says that a save has been committed.
func (i *Inbox) Saved(number uint64) { i.lastSaved.Store(number) }

// Flush asks for a save, and returns a number that the Flush field of that save will have reached.
func (i *Inbox) Flush() uint64 {
	defer i.Nudge()
	return i.flushes.Add(1)
}

// Stop makes the next tick the world's last, and has it run now.
func (i *Inbox) Stop() {
	if !i.stop.Swap(true) {
		i.nudged.Store(true)
		i.wake()
	}
}

// StopDeserted is Stop for a world that nobody has been in for its kind's Linger.
func (i *Inbox) StopDeserted() {
	i.deserted.Store(true)
	i.Stop()
}

// Nudge sees that there is another tick, even in an idle world.
func (i *Inbox) Nudge() {
	if !i.nudged.Swap(true) && i.idle.Load() {
		i.wake()
	}
}

// Idle reports whether the world has stopped ticking until something is sent to it.
func (i *Inbox) Idle() bool { return i.idle.Load() }

func (i *Inbox) wake() {
	if wake := i.onWake.Load(); wake != nil {
		(*wake)()
	}
}

// tryIdle reports whether nothing has been sent since the last Take. If so, whatever is sent next
// wakes the world.
func (i *Inbox) tryIdle() bool {
	i.idle.Store(true)
	i.runInspections()
	if i.deferred == nil && !i.nudged.Load() {
		return true
	}
	i.idle.Store(false)
	return false
}

// Take returns the inbox of the tick with the given number. Its Acts are valid until the next call.
// An act for a later tick waits for that tick, and its player's other entries wait behind it, unless
// that tick is more than a second away.
func (i *Inbox) Take(date int64, number uint64, tickRate int) tick.In {
	i.round++
	i.tick = number
	i.horizon = number + uint64(tickRate)
	i.nudged.Store(false)
	clear(i.taken.Acts)
	i.taken = tick.In{
		Date:     date,
		Stop:     i.stop.Load(),
		Deserted: i.deserted.Load(),
		Saved:    i.lastSaved.Load(),
		Flush:    i.flushes.Load(),
		Acts:     i.taken.Acts[:0],
	}
	lists := [...]*entry{i.deferred, reversed(i.newest.Swap(nil))}
	i.deferred = nil
	tail := &i.deferred
	for _, next := range lists {
		for next != nil {
			e := next
			next = e.next
			e.next = nil
			if !i.takeEntry(e, &i.taken) {
				*tail = e
				tail = &e.next
			}
		}
	}
	return i.taken
}

// takeEntry adds an entry to a tick's inbox. It reports false if the entry must wait for a later tick.
func (i *Inbox) takeEntry(e *entry, in *tick.In) bool {
	m := e.from
	if m == nil {
		e.fill(in)
		return true
	}
	firstOfSeat := m.round != i.round
	if firstOfSeat {
		m.round = i.round
		m.commands = 0
		m.deferring = false
	}
	if e.act.Kind == tick.Command {
		m.commands++
	}
	if e.due == 0 {
		e.due = i.tick
		if e.act.For <= i.horizon {
			e.due = max(e.act.For, i.tick)
		}
	}
	// A tick takes leaves before acts, so a leave waits until it is its seat's only entry.
	overtakes := e.leave != nil && !firstOfSeat
	mustWait := m.deferring || e.due > i.tick || overtakes || m.commands > commandsPerTick
	m.deferring = mustWait && !in.Stop // The last tick takes everything.
	if m.deferring {
		return false
	}
	if e.leave != nil {
		in.Leaves = append(in.Leaves, *e.leave)
	} else {
		in.Acts = append(in.Acts, e.act)
		m.queued[e.act.Kind].Add(-1)
	}
	return true
}

func reversed(e *entry) (head *entry) {
	for e != nil {
		next := e.next
		e.next = head
		head = e
		e = next
	}
	return head
}
