package coordinator

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/cluster/lease"
	"github.com/orrery/orrery/internal/cluster/placement"
	"github.com/orrery/orrery/internal/cluster/rpc"
	"github.com/orrery/orrery/internal/server/core"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/store"
)

// register acquires a lease. ownLast is the id of this process's last lease, or 0.
func (c *Coordinator) register(ownLast store.NodeID) (*placement.Epoch, error) {
	ctx, cancel := context.WithTimeout(c.core.Serving, lease.CallTime)
	defer cancel()
	config := lease.Config{
		Registry:  c.config.Registry,
		URL:       c.config.Advertise,
		Log:       c.core.Log,
		Status:    c.status,
		OnNewNode: c.onNewNode,
		OnEvicted: c.announceRosterChange,
		OnRenewed: c.core.TickDeadline.Set,
	}
	if err := lease.EvictPredecessor(ctx, config, ownLast); err != nil {
		return nil, err
	}
	if err := c.readCluster(ctx); err != nil {
		return nil, err
	}
	l, err := lease.Acquire(ctx, c.core.Saving, config)
	if err != nil {
		return nil, err
	}
	if ownLast != 0 { // The database may have lost writes. This node can write again now that it is registered.
		if err := c.core.Repository.StoreShapes(ctx); err != nil {
			l.End()
			return nil, err
		}
	}
	c.core.Log.Limited(slog.LevelInfo, "joined the cluster", fmt.Sprint(l.ID),
		"node", l.ID, "url", c.config.Advertise, "nodes", len(l.Roster.Nodes()))
	return placement.NewEpoch(l), nil
}

// readCluster learns what all nodes share: their addresses, the date and the secret that signs calls.
func (c *Coordinator) readCluster(ctx context.Context) error {
	registry := c.config.Registry
	urls, err := registry.URLs(ctx)
	if err != nil {
		return err
	}
	for _, address := range urls {
		c.allowOrigin(address)
	}
	for range 2 { // The first reading may include the opening of a connection, and so be inexact.
		if err := c.calendar.Read(ctx, registry, c.core.Clock); err != nil {
			return err
		}
	}
	secret, err := registry.Secret(ctx)
	if err != nil {
		return err
	}
	c.rpc.SetSecret(secret)
	c.schemaMismatches.Store(int32(c.core.Repository.SchemaMismatches()))
	return nil
}

func (c *Coordinator) status() store.Status {
	status := store.Status{SchemaMismatches: int(c.schemaMismatches.Load())}
	directory := c.core.Directory
	directory.Do(func() {
		status.Draining = c.placer.Draining.Load()
		status.Players = directory.Seats()
		status.Worlds = directory.Worlds.Len()
	})
	return status
}

func (c *Coordinator) onNewNode(nodes []store.Node) {
	c.sawNewNode.Store(true)
	for _, node := range nodes {
		c.allowOrigin(node.URL)
	}
}

func (c *Coordinator) announceRosterChange() {
	c.rpc.Tell(rpc.Everyone, rpc.Call{Verb: rpc.RefreshRoster})
}

// Start holds one lease after another, until Leave.
func (c *Coordinator) Start(hooks core.Hooks) {
	c.hooks = hooks
	ctx, cancel := context.WithCancel(context.Background())
	c.stop = cancel
	go func() {
		defer close(c.stopped)
		epoch := c.placer.Epoch()
		for epoch != nil && c.serve(ctx, epoch) {
			epoch = c.rejoin(epoch)
		}
	}()
}

// serve runs an epoch's goroutines until its lease ends, and reports whether that was a lapse.
func (c *Coordinator) serve(ctx context.Context, e *placement.Epoch) (lapsed bool) {
	var jobs sync.WaitGroup
	defer jobs.Wait()

	// Once a shutdown is out of time, no exchange will answer those who wait for a claim, and it waits for them.
	endClaims := func() { c.core.Directory.Do(e.Claims.End) }
	defer context.AfterFunc(c.core.Saving, endClaims)()

	stopListening := c.rpc.Listen(int64(e.ID), func(message []byte, reply func([]byte)) {
		c.receive(e, message, reply)
	})
	defer stopListening()
	c.announceRosterChange()

	exchanger := placement.Exchanger{
		Directory: c.core.Directory,
		Registry:  c.config.Registry,
		Bus:       c.rpc,
		ReadMail:  c.migrator.ReadMail,
	}
	jobs.Go(func() { exchanger.Run(e) })
	jobs.Go(e.EvictSilent)
	jobs.Go(func() { c.runUpkeep(e) })

	cause := e.Keep(ctx, &freezer{Coordinator: c, epoch: e})
	if cause != nil {
		const message = "this node has lost its lease; its worlds go back to their last saves, and it will join again"
		c.core.Log.Limited(slog.LevelError, message, fmt.Sprint(e.ID), "node", e.ID, "error", cause)
		c.core.AbandonAll(lease.ErrLapsed, c.hooks, e.Claims.End)
	}
	endClaims()
	return cause != nil
}

// rejoin acquires a new lease after a lapse. It returns nil if the node shuts down first.
func (c *Coordinator) rejoin(last *placement.Epoch) (next *placement.Epoch) {
	try := func() (err error) {
		next, err = c.register(last.ID)
		return err
	}
	_ = wait.Retry(c.core.Serving, try, func(err error) bool {
		c.core.Log.Limited(slog.LevelError, "this node cannot join its cluster, and will try again", "", "error", err)
		return true
	})
	c.core.Directory.Do(func() {
		if next != nil {
			c.placer.SetEpoch(next)
			c.migrator.ForgetEpoch()
		}
		c.core.Restart()
	})
	return next
}

// Leave gives up the lease, so that the other nodes open at once what this one could not move.
func (c *Coordinator) Leave(ctx context.Context) {
	defer c.rpc.Close()
	var e *placement.Epoch
	c.core.Until(ctx, func() bool {
		e = c.placer.Epoch()
		return e.Claims.Settled()
	})
	c.stop()
	<-c.stopped
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if c.config.Registry.Evict(ctx, store.Node{ID: e.ID}) == nil {
		c.announceRosterChange()
	}
}
