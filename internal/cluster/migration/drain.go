package migration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orrery/orrery/internal/cluster/lease"
	"github.com/orrery/orrery/internal/cluster/placement"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	// drainTime is the longest that a drain takes.
	drainTime = 5 * time.Minute
	// movesAtOnce is small, since more would make each world's pause longer.
	movesAtOnce = 32
	// maxReasons is how many worlds a drain's error names.
	maxReasons = 10
)

var errLastNode = errors.New("there is no other node to take its worlds")

// Drain implements core.Operations.
func (m *Migrator) Drain(ctx context.Context) (moved int, err error) {
	ctx, cancel := context.WithTimeout(ctx, drainTime)
	defer cancel()
	moved, err = m.drain(ctx)
	if err != nil {
		m.Directory.Do(func() { m.placer.Draining.Store(m.leaving.Load()) })
	}
	return moved, err
}

// Evacuate implements core.Membership. It takes at most half the shutdown's time. What is left is saved,
// as on a lone server.
func (m *Migrator) Evacuate(ctx context.Context) {
	within := drainTime
	if deadline, ok := ctx.Deadline(); ok {
		within = min(within, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	m.leaving.Store(true)
	moved, err := m.drain(ctx)
	if moved > 0 {
		m.awaitLastReplies(ctx)
	}
	switch {
	case err == nil:
		m.Log.Limited(slog.LevelInfo, "drained", "", "worlds", moved)
	case errors.Is(err, errLastNode):
		m.Log.Limited(slog.LevelInfo, "this is the last node, so its worlds are saved and stopped", "")
	default:
		m.Log.Limited(slog.LevelWarn, "not every world could be moved; the rest are saved and stopped", "",
			"moved", moved, "error", err)
	}
}

// drain is one attempt to empty the node.
type drain struct {
	*Migrator
	epoch *placement.Epoch

	mu       sync.Mutex
	moved    int
	refusers map[tick.WorldID][]store.NodeID // The nodes that will not take each world.
	reasons  map[tick.WorldID]error          // The last refusal of each world that is still here.
}

func (m *Migrator) drain(ctx context.Context) (moved int, err error) {
	d := &drain{Migrator: m, refusers: map[tick.WorldID][]store.NodeID{}, reasons: map[tick.WorldID]error{}}
	m.Directory.Do(func() {
		m.placer.Draining.Store(true)
		d.epoch = m.placer.Epoch()
	})
	d.epoch.RenewNow()
	err = d.run(ctx)
	return d.moved, err
}

func (d *drain) run(ctx context.Context) error {
	// The node is sealed once the others know that it drains, and what they placed on it before has come.
	sealed := false
	for {
		running, empty, expectsPlayers := d.survey()
		alone := len(d.epoch.Roster.OpenPeers()) == 0
		switch {
		case d.epoch.Lapsed():
			return lease.ErrLapsed
		case empty && (alone || sealed && !expectsPlayers):
			return nil
		case !sealed && d.epoch.Roster.Draining():
			// One more exchange brings whatever was placed here before the registry knew.
			if _, err := d.placer.Seek(ctx, store.ClaimKey{}); err != nil {
				return d.explain(fmt.Errorf("the node is not yet empty: %w", err))
			}
			sealed = true
			continue
		case alone:
			return errLastNode
		}
		if stuck := d.moveAll(ctx, running); stuck > 0 && stuck == len(running) {
			return d.explain(errors.New("no other node can take some worlds, which stay here"))
		}
		if !wait.Sleep(ctx, 20*time.Millisecond) {
			return d.explain(fmt.Errorf("the node is not yet empty: %w", ctx.Err()))
		}
	}
}

// survey says what is still on the node. It expects players if it has the claim on a world.
func (d *drain) survey() (running []tick.WorldID, empty, expectsPlayers bool) {
	d.Directory.Do(func() {
		rooms := d.Rooms.All()
		for _, r := range rooms {
			if d.Directory.Worlds.Latest(r.Run.ID) == r.Run {
				running = append(running, r.Run.ID)
			}
		}
		empty = len(rooms) == 0 && d.Directory.Seats() == 0 && d.epoch.Claims.Settled()
		expectsPlayers = empty && d.epoch.Claims.HasWorld()
	})
	return running, empty, expectsPlayers
}

// moveAll tries to move each world once, and counts those that every node has refused.
func (d *drain) moveAll(ctx context.Context, ids []tick.WorldID) (stuck int) {
	var count atomic.Int64
	var group errgroup.Group
	group.SetLimit(movesAtOnce)
	for _, id := range ids {
		group.Go(func() error {
			if !d.tryMove(ctx, id) {
				count.Add(1)
			}
			return nil
		})
	}
	_ = group.Wait()
	return int(count.Load())
}

// tryMove reports false if there is no node left to offer the world to.
func (d *drain) tryMove(ctx context.Context, id tick.WorldID) bool {
	d.mu.Lock()
	except := append(slices.Clone(d.refusers[id]), d.epoch.ID)
	d.mu.Unlock()
	to := d.epoch.Roster.Place(true, except...)
	if to == 0 {
		return false
	}
	err := ctx.Err()
	if err == nil {
		err = d.move(ctx, id, to)
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case err == nil:
		d.moved++
		delete(d.reasons, id)
	case errors.As(err, new(refusal)):
		d.refusers[id] = append(d.refusers[id], to)
		d.reasons[id] = err
	default:
		d.epoch.Roster.Unplace(to)
	}
	return true
}

// explain adds to an error why each world is still here.
func (d *drain) explain(err error) error {
	byName := func(a, b tick.WorldID) int { return cmp.Compare(a.String(), b.String()) }
	ids := slices.SortedFunc(maps.Keys(d.reasons), byName)
	for _, id := range ids[:min(len(ids), maxReasons)] {
		err = fmt.Errorf("%w\n%s: %w", err, id, d.reasons[id])
	}
	if len(ids) > maxReasons {
		err = fmt.Errorf("%w\nand %d more", err, len(ids)-maxReasons)
	}
	return err
}
