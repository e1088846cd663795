// Package lease keeps a node in its cluster. A node runs worlds only while it holds a lease, which it
// renews twice a second. A node that cannot renew in time is frozen until it can. If it has been evicted
// meanwhile, its lease lapses. The node then gives up all that it ran and registers again under a new
// id, so nothing from before can be taken for current.
//
// No two machines' clocks are ever compared. docs/internals/cluster-design.md has the reasons.
package lease

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	// CallTime is how long one call to the registry may take, but for a renewal.
	CallTime = 10 * time.Second
	// renewTime leaves room for another try, on another connection, before the node freezes.
	renewTime = 4 * BeatPeriod
	// FreezeLimit is how long a node stays frozen before it lets its lease lapse.
	FreezeLimit = 10 * time.Minute
)

// ErrLapsed is why a node can do nothing for its players just now.
var ErrLapsed = errors.New("this node has lost touch with its cluster")

// Config is what a node needs to hold leases.
type Config struct {
	Registry store.Registry
	URL      string // The address at which players reach this node.
	Log      *logging.Log
	// Status is what the node says of itself at each renewal.
	Status func() store.Status
	// OnNewNode is given all the nodes, whenever one of them was not known.
	OnNewNode func(nodes []store.Node)
	// OnEvicted follows this node's evicting another.
	OnEvicted func()
	// OnRenewed is given the time until which no other node can evict this one.
	OnRenewed func(expiry time.Time)
}

// Freezer is a node as its lease sees it. Keep calls its methods, one at a time.
type Freezer interface {
	// Freeze follows the expiry that OnRenewed was last given.
	Freeze()
	// CheckFrozen is called before each renewal that a frozen node tries. An error ends the lease.
	CheckFrozen() error
	// Thaw follows the renewal that ends a freeze.
	Thaw()
}

// Lease is one registration of a node.
type Lease struct {
	ID     store.NodeID
	Roster *Roster
	// Context ends with the lease.
	Context context.Context
	// Renewed is notified after each renewal. One goroutine outside this package may wait for it.
	Renewed wait.Signal

	config   Config
	end      context.CancelFunc
	renewNow wait.Signal
	evictNow wait.Signal
	evicted  atomic.Bool // Another node has said so.
}

// New makes the lease of a node that was registered at a time. It ends with parent at the latest.
func New(parent context.Context, config Config, id store.NodeID, registered time.Time) *Lease {
	l := &Lease{
		ID:       id,
		Roster:   NewRoster(id, registered),
		Renewed:  wait.NewSignal(),
		config:   config,
		renewNow: wait.NewSignal(),
		evictNow: wait.NewSignal(),
	}
	l.Context, l.end = context.WithCancel(parent)
	return l
}

// Acquire registers a node, and renews its lease once. The lease ends with parent at the latest.
func Acquire(ctx, parent context.Context, config Config) (*Lease, error) {
	asked := time.Now()
	id, err := config.Registry.Register(ctx, config.URL)
	if err != nil {
		return nil, err
	}
	l := New(parent, config, id, asked)
	if err := l.renew(ctx); err != nil {
		l.end()
		return nil, err
	}
	return l, nil
}

// End lets a lease lapse that Keep will not be called for.
func (l *Lease) End() { l.end() }

// Lapsed reports whether the lease has ended.
func (l *Lease) Lapsed() bool { return l.Context.Err() != nil }

// RenewNow brings the next renewal forward, and with it the next look at the other nodes.
func (l *Lease) RenewNow() { l.renewNow.Notify() }

// NoteEvicted ends the lease, on another node's word that the registry no longer has it.
func (l *Lease) NoteEvicted() {
	l.evicted.Store(true)
	l.RenewNow()
}

// Warn logs an error, unless it is nil or the lease has ended, which would explain it.
func (l *Lease) Warn(message string, err error) {
	if err != nil && !l.Lapsed() {
		l.config.Log.Limited(slog.LevelWarn, message, "", "error", err)
	}
}

// Keep renews the lease until it lapses, and returns why it did. It returns nil if ctx ends first.
// Either way the lease has then ended.
func (l *Lease) Keep(ctx context.Context, node Freezer) error {
	defer l.end()
	ticker := time.NewTicker(BeatPeriod)
	defer ticker.Stop()
	for ctx.Err() == nil {
		err := l.renewUntilExpiry(ctx, ticker)
		if err == nil && ctx.Err() == nil {
			err = l.stayFrozen(ctx, ticker, node)
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

// renewUntilExpiry returns nil when the lease has expired or ctx has ended, and an error if the node
// has been evicted.
func (l *Lease) renewUntilExpiry(ctx context.Context, ticker *time.Ticker) error {
	for ctx.Err() == nil && !l.expired() {
		valid, cancel := context.WithDeadline(ctx, l.Roster.Expiry())
		err := l.renewWhenDue(valid, ticker)
		cancel()
		if err != nil {
			return err
		}
	}
	return nil
}

// stayFrozen returns nil when a renewal has gone through or ctx has ended, and otherwise why the lease
// has lapsed. A renewal proves that the node was never evicted, so all its claims are still its own.
func (l *Lease) stayFrozen(ctx context.Context, ticker *time.Ticker, node Freezer) error {
	node.Freeze()
	began := time.Now()
	for ctx.Err() == nil {
		if err := node.CheckFrozen(); err != nil {
			return err
		}
		if err := l.renewWhenDue(ctx, ticker); err != nil {
			return err
		}
		if !l.expired() {
			node.Thaw()
			return nil
		}
		if time.Since(began) >= FreezeLimit {
			return fmt.Errorf("the database has been out of reach for %v", FreezeLimit)
		}
	}
	return nil
}

func (l *Lease) expired() bool { return !time.Now().Before(l.Roster.Expiry()) }

// renewWhenDue tries the next renewal. It returns an error only if the node has been evicted.
func (l *Lease) renewWhenDue(ctx context.Context, ticker *time.Ticker) error {
	select {
	case <-ticker.C:
	case <-l.renewNow:
	case <-ctx.Done():
		return nil
	}
	if l.evicted.Load() {
		return store.ErrEvicted
	}
	err := l.renew(ctx)
	if errors.Is(err, store.ErrEvicted) {
		return err
	}
	if !errors.Is(ctx.Err(), context.Canceled) {
		l.Warn("this node's lease could not be renewed", err)
	}
	return nil
}

func (l *Lease) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, renewTime)
	defer cancel()
	status := l.config.Status()
	sent := time.Now()
	nodes, err := l.config.Registry.Renew(ctx, l.ID, status)
	if err != nil {
		return err
	}
	if l.Roster.Renewed(sent, time.Now(), nodes) {
		l.config.OnNewNode(nodes)
	}
	l.config.OnRenewed(l.Roster.Expiry())
	l.evictNow.Notify()
	l.Renewed.Notify()
	return nil
}
