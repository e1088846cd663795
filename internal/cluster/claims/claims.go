// Package claims tracks which worlds and seats are this node's. It is a state machine: it turns wishes
// into batches of operations for the registry, and takes their outcomes. One goroutine at a time uses it.
package claims

import (
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/storage/store"
)

// idleTime is how long a claim that nothing uses is kept. It spans a world's failure and reopening, and
// the time from a world being placed here to its players' arrival.
const idleTime = 2 * time.Second

// Table holds a node's claims during one lease. It never believes that it has a claim that the registry
// gives to another node. Its operations reach the registry in the order in which they were asked for.
type Table struct {
	self  store.NodeID
	held  map[store.ClaimKey]*claim
	clock uint64 // It counts the claims that have been gained and lost.
	// lost says when each key was given up, by the clock, for as long as an earlier operation may be unanswered.
	lost  map[store.ClaimKey]uint64
	ended bool

	queued     []operation // They wait for the next batch.
	sent       []operation // They are in the batch that is being exchanged.
	batch      int64       // The number of that batch.
	batchClock uint64      // The clock when that batch was made.
	readMail   []int64     // The mail that the next batch is to delete.
}

type claim struct {
	gained    uint64    // When it was gained, by the table's clock.
	idleSince time.Time // It is zero if the claim was in use at the last sweep, or has been asked for since.
}

type operation struct {
	store.ClaimOp
	done func(store.Outcome) // It may be nil.
}

// NewTable starts with no claims.
func NewTable(self store.NodeID) *Table {
	return &Table{self: self, held: map[store.ClaimKey]*claim{}, lost: map[store.ClaimKey]uint64{}}
}

// Seat returns the key of a player's seat. A world's key is its id.
func Seat(player string) store.ClaimKey { return store.ClaimKey{Key: player} }

// IsSeat reports whether a key is a seat's, and not a world's.
func IsSeat(key store.ClaimKey) bool { return key.Kind == "" }

// Has reports whether a key is this node's.
func (t *Table) Has(key store.ClaimKey) bool { return t.held[key] != nil }

// HasWorld reports whether any world is this node's, running or not.
func (t *Table) HasWorld() bool {
	for key := range t.held {
		if !IsSeat(key) {
			return true
		}
	}
	return false
}

// Mark names this moment, for HasHad.
func (t *Table) Mark() uint64 { return t.clock }

// HasHad reports whether a key has been this node's ever since a mark.
func (t *Table) HasHad(key store.ClaimKey, mark uint64) bool {
	return t.Has(key) && t.held[key].gained <= mark
}

// Claim finds out whose a key is, and makes it the candidate's if it is nobody's. If this node is known
// to have it, done is called at once. When done is told that the key is this node's, it is. It is told of
// no node if the lease has ended.
func (t *Table) Claim(key store.ClaimKey, candidate store.NodeID, done func(store.Outcome)) {
	if t.Has(key) {
		t.gain(key)
		done(store.Outcome{Node: t.self})
		return
	}
	asked := t.clock
	t.add(store.ClaimOp{Verb: store.Claim, Name: key, To: candidate, Eager: true}, func(outcome store.Outcome) {
		switch {
		case t.ended:
		case t.lost[key] > asked: // The answer is already out of date.
			t.Claim(key, candidate, done)
			return
		case outcome.Node == t.self || t.Has(key):
			t.gain(key)
			outcome.Node = t.self
		}
		done(outcome)
	})
}

// Seek finds out who has a key.
func (t *Table) Seek(key store.ClaimKey, done func(store.Outcome)) {
	t.add(store.ClaimOp{Verb: store.Seek, Name: key}, done)
}

// SeekKey finds out who has a secret world, whose kind is not known.
func (t *Table) SeekKey(worldKey string, done func(store.Outcome)) {
	t.add(store.ClaimOp{Verb: store.SeekKey, Name: store.ClaimKey{Key: worldKey}}, done)
}

// Send passes keys that are this node's to another with a letter, all or nothing. They are no longer this
// node's from now on. They come back by mail if that node is gone, or if it is draining and eager is set.
func (t *Table) Send(to store.NodeID, eager bool, letter []byte, keys []store.ClaimKey, done func(store.Outcome)) {
	for _, key := range keys {
		t.giveUp(store.ClaimOp{Verb: store.Give, Name: key, To: to, Eager: eager})
	}
	t.add(store.ClaimOp{Verb: store.Send, To: to, Eager: eager, Letter: letter}, done)
}

// Release frees a key that is this node's.
func (t *Table) Release(key store.ClaimKey) { t.giveUp(store.ClaimOp{Verb: store.Release, Name: key}) }

// Sweep releases what has not been in use for a while.
func (t *Table) Sweep(now time.Time, inUse func(store.ClaimKey) bool) {
	for key, held := range t.held {
		switch {
		case inUse(key):
			held.idleSince = time.Time{}
		case held.idleSince.IsZero():
			held.idleSince = now
		case now.Sub(held.idleSince) >= idleTime:
			t.Release(key)
		}
	}
}

func (t *Table) gain(key store.ClaimKey) {
	if !t.Has(key) {
		t.clock++
		t.held[key] = &claim{gained: t.clock}
	}
	t.held[key].idleSince = time.Time{}
}

func (t *Table) giveUp(op store.ClaimOp) {
	delete(t.held, op.Name)
	t.clock++
	t.lost[op.Name] = t.clock
	t.add(op, nil)
}

func (t *Table) add(op store.ClaimOp, done func(store.Outcome)) {
	if !t.ended {
		t.queued = append(t.queued, operation{op, done})
	} else if done != nil {
		done(store.Outcome{})
	}
}

// Waiting reports whether there are operations that have not been sent.
func (t *Table) Waiting() bool { return len(t.queued) > 0 }

// Settled reports whether every operation has been answered.
func (t *Table) Settled() bool { return len(t.queued)+len(t.sent) == 0 }

// Batch takes the operations that are waiting. It is to be exchanged until that succeeds, and the result
// given to Settle.
func (t *Table) Batch() store.Batch {
	t.sent = t.queued
	t.queued = nil
	t.batch++
	maps.DeleteFunc(t.lost, func(_ store.ClaimKey, when uint64) bool { return when <= t.batchClock })
	t.batchClock = t.clock
	batch := store.Batch{Number: t.batch, Read: t.readMail}
	for _, op := range t.sent {
		batch.Ops = append(batch.Ops, op.ClaimOp)
	}
	return batch
}

// Settle takes what came of the last batch. The keys in the mail are gained first, then actOnLetters
// runs, and only then are operations answered. So whoever is told that a seat is here finds that it
// has arrived.
func (t *Table) Settle(outcomes []store.Outcome, mail []store.Mail, actOnLetters func()) {
	if t.ended {
		return
	}
	t.readMail = nil
	for _, item := range mail {
		t.readMail = append(t.readMail, item.ID)
		if item.Letter == nil {
			t.gain(item.Name)
		}
	}
	actOnLetters()
	for i, op := range t.sent {
		if op.done != nil {
			op.done(outcomes[i])
		}
	}
	t.sent = nil
}

// End says that the lease has ended. Nothing is this node's any more, and all who wait are told so.
func (t *Table) End() {
	waiting := slices.Concat(t.sent, t.queued)
	t.ended = true
	t.sent = nil
	t.queued = nil
	clear(t.held)
	for _, op := range waiting {
		if op.done != nil {
			op.done(store.Outcome{})
		}
	}
}
