// Package placement decides which node has each world and each seat. It gives a node's claims their
// goroutine and their lock, and turns the callbacks of package claims into calls that wait.
//
// The directory's lock guards the claims, so that a seat or a room exists only while its claim does.
package placement

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/cluster/claims"
	"github.com/orrery/orrery/internal/cluster/lease"
	"github.com/orrery/orrery/internal/server/env"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/store"
)

// Epoch is the time for which a node holds one lease, with the claims that it makes under that lease.
type Epoch struct {
	*lease.Lease
	Claims      *claims.Table // The directory's lock guards it.
	exchangeNow wait.Signal
}

// NewEpoch starts with no claims.
func NewEpoch(l *lease.Lease) *Epoch {
	return &Epoch{Lease: l, Claims: claims.NewTable(l.ID), exchangeNow: wait.NewSignal()}
}

// Flush has the operations that are waiting sent to the registry. The directory's lock is held.
func (e *Epoch) Flush() {
	if e.Claims.Waiting() {
		e.ExchangeNow()
	}
}

// ExchangeNow brings the next exchange with the registry forward.
func (e *Epoch) ExchangeNow() { e.exchangeNow.Notify() }

// Placer is one node's part in placing worlds and seats.
type Placer struct {
	*env.Env
	// Draining is set while the node gives its worlds away, and takes no new ones.
	Draining atomic.Bool

	epoch atomic.Pointer[Epoch]
	// pinned has the players whose seats stay claimed although the directory may have none, with how many
	// want that. The directory's lock guards it.
	pinned map[string]int
}

// New makes a placer, which needs SetEpoch before anything else.
func New(e *env.Env) *Placer { return &Placer{Env: e, pinned: map[string]int{}} }

// Epoch returns the latest epoch, which may have ended.
func (p *Placer) Epoch() *Epoch { return p.epoch.Load() }

// SetEpoch follows the acquiring of a lease. Once the server runs, the directory's lock is held.
func (p *Placer) SetEpoch(e *Epoch) { p.epoch.Store(e) }

// Release frees a key at once, unless the node is shutting down. It then keeps all until it leaves: a
// world so that it becomes an orphan, which another node opens, and a seat because its session is yet to
// be stored. The directory's lock is held.
func (p *Placer) Release(e *Epoch, key store.ClaimKey) {
	if e.Claims.Has(key) && !p.ShuttingDown() {
		e.Claims.Release(key)
		e.Flush()
	}
}

// Sweep releases the claims that are no longer used. The directory's lock is held.
func (p *Placer) Sweep(now time.Time) {
	e := p.Epoch()
	e.Claims.Sweep(now, func(key store.ClaimKey) bool {
		if claims.IsSeat(key) {
			return p.Directory.Knows(key.Key) || p.pinned[key.Key] > 0
		}
		return p.Directory.Worlds.Latest(key) != nil
	})
	e.Flush()
}

// Location is where a world or a seat is. It is zero if no node has it.
type Location struct {
	Other store.NodeID // The node that has it, if that is another.
	Here  bool
}

// Seek asks the registry which node has a world or a seat.
func (p *Placer) Seek(ctx context.Context, key store.ClaimKey) (Location, error) {
	return p.seek(ctx, func(table *claims.Table, done func(store.Outcome)) { table.Seek(key, done) })
}

// SeekSecret is Seek for a secret world whose kind is not known.
func (p *Placer) SeekSecret(ctx context.Context, worldKey string) (Location, error) {
	return p.seek(ctx, func(table *claims.Table, done func(store.Outcome)) { table.SeekKey(worldKey, done) })
}

func (p *Placer) seek(ctx context.Context, ask func(*claims.Table, func(store.Outcome))) (Location, error) {
	var e *Epoch
	answer := make(chan store.NodeID, 1)
	p.Directory.Do(func() {
		e = p.Epoch()
		ask(e.Claims, func(outcome store.Outcome) { answer <- outcome.Node })
		e.Flush()
	})
	select {
	case node := <-answer:
		if node == e.ID {
			return Location{Here: true}, nil
		}
		if e.Lapsed() {
			return Location{}, lease.ErrLapsed
		}
		return Location{Other: node}, nil
	case <-ctx.Done():
		return Location{}, ctx.Err()
	}
}
