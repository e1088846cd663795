package cluster

import (
	"maps"
	"time"

	"github.com/orrery/orrery/internal/storage/store"
)

// idleTime is how long a claim that nothing uses is kept. It spans a world's failure and reopening, and the time from
// a world being placed here to its players' arrival.
const idleTime = 2 * time.Second

// Claims knows which worlds and seats are this node's. It never believes that it has one that the registry gives to
// another, as long as the lease holds. All its orders reach the registry in the order in which they were given.
type Claims struct {
	self  store.NodeID
	held  map[store.ClaimKey]*claim
	clock uint64 // counts the claims that have been gained and lost

	queue, sent []order
	number      int64
	batched     uint64 // the clock when sent was
	read        []int64
	lost        map[store.ClaimKey]uint64 // when, by the clock, for as long as an earlier order may be unanswered
	ended       bool
}

type claim struct {
	gained uint64
	idle   time.Time // zero if it was in use at the last sweep, or has been asked for since
}

type order struct {
	store.ClaimOp
	done func(store.Outcome) // may be nil
}

// NewClaims starts with none.
func NewClaims(self store.NodeID) *Claims {
	return &Claims{self: self, held: map[store.ClaimKey]*claim{}, lost: map[store.ClaimKey]uint64{}}
}

// Seat names a player's seat.
func Seat(player string) store.ClaimKey { return store.ClaimKey{Key: player} }

// Has reports whether a name is this node's.
func (c *Claims) Has(name store.ClaimKey) bool { return c.held[name] != nil }

// HasWorld reports whether any world is this node's, running or not.
func (c *Claims) HasWorld() bool {
	for name := range c.held {
		if name.Kind != "" {
			return true
		}
	}
	return false
}

// Mark names this moment, for HasHad.
func (c *Claims) Mark() uint64 { return c.clock }

// HasHad reports whether a name has been this node's ever since a mark.
func (c *Claims) HasHad(name store.ClaimKey, mark uint64) bool {
	return c.Has(name) && c.held[name].gained <= mark
}

// Claim finds out whose a name is, and makes it candidate's if it is nobody's. If that is known, done is called at once.
// When it is told that the name is this node's, it is. It is told of no node if the lease has ended.
func (c *Claims) Claim(name store.ClaimKey, candidate store.NodeID, done func(store.Outcome)) {
	if held := c.held[name]; held != nil {
		held.idle = time.Time{}
		done(store.Outcome{Node: c.self})
		return
	}
	asked := c.clock
	c.add(store.ClaimOp{Verb: store.Claim, Name: name, To: candidate, Eager: true}, func(outcome store.Outcome) {
		switch {
		case c.ended:
		case c.lost[name] > asked: // the answer is already out of date
			c.Claim(name, candidate, done)
			return
		case outcome.Node == c.self || c.Has(name):
			c.gain(name)
			outcome.Node = c.self
		}
		done(outcome)
	})
}

// Seek finds out who has a name.
func (c *Claims) Seek(name store.ClaimKey, done func(store.Outcome)) {
	c.add(store.ClaimOp{Verb: store.Seek, Name: name}, done)
}

// SeekKey finds out who has a world of any kind with a key.
func (c *Claims) SeekKey(key string, done func(store.Outcome)) {
	c.add(store.ClaimOp{Verb: store.SeekKey, Name: store.ClaimKey{Key: key}}, done)
}

// Send passes names that are this node's to a node with a letter, all or nothing. They come back by mail if it is gone, or if eager is set and
// it is draining. They are no longer this node's from now on.
func (c *Claims) Send(to store.NodeID, eager bool, letter []byte, names []store.ClaimKey, done func(store.Outcome)) {
	for _, name := range names {
		c.part(store.ClaimOp{Verb: store.Give, Name: name, To: to, Eager: eager})
	}
	c.add(store.ClaimOp{Verb: store.Send, To: to, Eager: eager, Letter: letter}, done)
}

// Release frees a name that is this node's.
func (c *Claims) Release(name store.ClaimKey) { c.part(store.ClaimOp{Verb: store.Release, Name: name}) }

// Sweep releases what has not been in use for a while.
func (c *Claims) Sweep(now time.Time, inUse func(store.ClaimKey) bool) {
	for name, held := range c.held {
		switch {
		case inUse(name):
			held.idle = time.Time{}
		case held.idle.IsZero():
			held.idle = now
		case now.Sub(held.idle) >= idleTime:
			c.Release(name)
		}
	}
}

func (c *Claims) gain(name store.ClaimKey) {
	if c.held[name] == nil {
		c.clock++
		c.held[name] = &claim{gained: c.clock}
	}
	c.held[name].idle = time.Time{}
}

func (c *Claims) part(o store.ClaimOp) {
	delete(c.held, o.Name)
	c.clock++
	c.lost[o.Name] = c.clock
	c.add(o, nil)
}

func (c *Claims) add(o store.ClaimOp, done func(store.Outcome)) {
	if !c.ended {
		c.queue = append(c.queue, order{o, done})
	} else if done != nil {
		done(store.Outcome{})
	}
}

// Waiting reports whether there are orders that have not been sent.
func (c *Claims) Waiting() bool { return len(c.queue) > 0 }

// Settled reports whether every order has been answered.
func (c *Claims) Settled() bool { return len(c.queue)+len(c.sent) == 0 }

// Batch takes the orders that are waiting. It is to be exchanged until that succeeds, and then given to Settle.
func (c *Claims) Batch() store.Batch {
	c.sent, c.queue = c.queue, nil
	c.number++
	maps.DeleteFunc(c.lost, func(_ store.ClaimKey, when uint64) bool { return when <= c.batched })
	c.batched = c.clock
	batch := store.Batch{Number: c.number, Read: c.read}
	for _, o := range c.sent {
		batch.Ops = append(batch.Ops, o.ClaimOp)
	}
	return batch
}

// Settle takes what came of the last batch. The names in the mail are gained first, then open acts on the letters, and
// only then are orders answered: one who is told that a seat is here finds that it has arrived.
func (c *Claims) Settle(outcomes []store.Outcome, mail []store.Mail, open func()) {
	if c.ended {
		return
	}
	c.read = nil
	for _, m := range mail {
		c.read = append(c.read, m.ID)
		if m.Letter == nil {
			c.gain(m.Name)
		}
	}
	open()
	for i, o := range c.sent {
		if o.done != nil {
			o.done(outcomes[i])
		}
	}
	c.sent = nil
}

// End says that the lease has ended. Nothing is this node's any more, and all who wait are told so.
func (c *Claims) End() {
	waiting := append(c.sent, c.queue...)
	c.ended, c.sent, c.queue = true, nil, nil
	clear(c.held)
	for _, o := range waiting {
		if o.done != nil {
			o.done(store.Outcome{})
		}
	}
}
