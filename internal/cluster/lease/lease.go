// Package lease keeps a node in its cluster. A node runs worlds only while it holds a lease, which it
// renews twice a second. When a lease lapses, the node gives up all that it ran and registers again
// under a new id, so nothing from before can be taken for current.
//
// No two machines' clocks are ever compared. docs/internals/cluster-design.md has the reasons.
package lease

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	// CallTime is how long one call to the registry may take, but for a renewal.
	CallTime = 10 * time.Second
	// renewTime leaves room for another try, on another connection, before the lease lapses.
	renewTime = 4 * BeatPeriod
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

// Lapsed reports whether the lease has ended.
func (l *Lease) Lapsed() bool { return l.Context.Err() != nil }

// RenewNow brings the next renewal forward, and with it the next look at the other nodes.
func (l *Lease) RenewNow() { l.renewNow.Notify() }

// Warn logs an error, unless it is nil or the lease has ended, which would explain it.
func (l *Lease) Warn(message string, err error) {
	if err != nil && !l.Lapsed() {
		l.config.Log.Limited(slog.LevelWarn, message, "", "error", err)
	}
}

// Keep renews the lease until it lapses, and returns why it did. It returns nil if ctx ends first.
// Either way the lease has then ended.
func (l *Lease) Keep(ctx context.Context) error {
	defer l.end()
	ticker := time.NewTicker(BeatPeriod)
	defer ticker.Stop()
	lastErr := errors.New("the process did not run in time to renew it")
	for {
		expiry := l.Roster.Expiry()
		valid, cancel := context.WithDeadline(ctx, expiry)
		select {
		case <-ticker.C:
		case <-l.renewNow:
		case <-valid.Done():
		}
		err := lastErr
		if time.Now().Before(expiry) {
			err = l.renew(valid)
		}
		cancel()
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, store.ErrEvicted), err != nil && !time.Now().Before(expiry):
			return err
		case err != nil:
			lastErr = err
			l.config.Log.Limited(slog.LevelWarn, "this node's lease could not be renewed", "", "error", err)
		}
	}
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
	l.evictNow.Notify()
	l.Renewed.Notify()
	return nil
}
