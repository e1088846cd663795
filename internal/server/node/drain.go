package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	movesAtOnce = 32 // more would make each world's pause longer
	maxReasons  = 10 // in a drain's error
)

var errLastNode = errors.New("there is no other node to take its worlds")

// drain moves every world to other nodes, and returns how many it did once this one is empty. It then takes no more
// until it is started again. If a world must stay, the error says why, and the node goes on as before.
func (n *Node) drain(ctx context.Context) (moved int, err error) {
	m := n.cluster
	if m == nil {
		return 0, errAlone
	}
	moved, err = m.drain(ctx)
	if err != nil {
		n.locked(func() { m.draining = m.leaving })
	}
	return moved, err
}

// drainToLeave is the first step of a shutdown, and takes at most half its time. What is left is saved, as on a lone node.
func (m *member) drainToLeave(ctx context.Context) {
	within := drainTime
	if deadline, ok := ctx.Deadline(); ok {
		within = min(within, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	m.node.locked(func() { m.leaving = true })
	switch moved, err := m.drain(ctx); {
	case err == nil:
		m.node.log.Limited(slog.LevelInfo, "drained", "", "worlds", moved)
	case errors.Is(err, errLastNode):
		m.node.log.Limited(slog.LevelInfo, "this is the last node, so its worlds are saved and stopped", "")
	default:
		m.node.log.Limited(slog.LevelWarn, "not every world could be moved; the rest are saved and stopped", "", "moved", moved, "error", err)
	}
}

// drain is one attempt to empty the node.
type drain struct {
	*member
	mu       sync.Mutex
	moved    int
	refusers map[tick.WorldID][]store.NodeID
	reasons  map[tick.WorldID]error // the last failure of each world that is still here
}

func (m *member) drain(ctx context.Context) (moved int, err error) {
	n, d := m.node, &drain{member: m, refusers: map[tick.WorldID][]store.NodeID{}, reasons: map[tick.WorldID]error{}}
	var t *term
	n.locked(func() { m.draining, t = true, m.term })
	signal(t.renew)
	for closed := false; ; {
		var ids []tick.WorldID
		var empty, alone, known, awaited bool
		n.locked(func() {
			for r := range n.rooms {
				if n.directory.Running(r.place.ID) == r.place {
					ids = append(ids, r.place.ID)
				}
			}
			seats, _ := n.directory.Counts()
			empty = len(n.rooms)+seats == 0 && t.claims.Settled()
			known, awaited = t.roster.Draining(), empty && t.claims.HasWorld() // whose players may be on their way
			alone = !slices.ContainsFunc(t.roster.Peers(), func(peer store.Node) bool { return !peer.Draining })
		})
		switch {
		case t.ctx.Err() != nil:
			return d.moved, errNoLease
		case empty && (closed && !awaited || alone):
			return d.moved, nil
		case known && !closed: // what was placed here before the others could know has come by the end of one more exchange
			_, _, err := m.seek(ctx, store.ClaimKey{})
			closed = true
			if err != nil {
				return d.moved, d.explain(fmt.Errorf("the node is not yet empty: %w", err))
			}
		case alone:
			return d.moved, errLastNode
		case d.round(ctx, t, ids) == len(ids) && len(ids) > 0:
			return d.moved, d.explain(errors.New("no other node can take some worlds, which stay here"))
		case !pause(ctx, 20*time.Millisecond):
			return d.moved, d.explain(fmt.Errorf("the node is not yet empty: %w", ctx.Err()))
		}
	}
}

// round tries to move each world once, and returns how many of them every node has refused.
func (d *drain) round(ctx context.Context, t *term, ids []tick.WorldID) (stuck int) {
	var group errgroup.Group
	group.SetLimit(movesAtOnce)
	for _, id := range ids {
		group.Go(func() error {
			d.mu.Lock()
			except := append(slices.Clone(d.refusers[id]), t.id)
			d.mu.Unlock()
			var to store.NodeID
			d.node.locked(func() { to = t.roster.Place(true, except...) })
			err := ctx.Err()
			if to != 0 && err == nil {
				err = d.move(ctx, id, to)
			}
			d.mu.Lock()
			defer d.mu.Unlock()
			switch {
			case to == 0:
				stuck++
			case err == nil:
				d.moved++
				delete(d.reasons, id)
			case errors.As(err, new(refusedBy)):
				d.refusers[id], d.reasons[id] = append(d.refusers[id], to), err
			default:
				d.node.locked(func() { t.roster.Unplace(to) })
			}
			return nil
		})
	}
	_ = group.Wait()
	return stuck
}

func (d *drain) explain(err error) error {
	ids := slices.SortedFunc(maps.Keys(d.reasons), func(a, b tick.WorldID) int { return cmp.Compare(a.String(), b.String()) })
	for _, id := range ids[:min(len(ids), maxReasons)] {
		err = fmt.Errorf("%w\n%s: %w", err, id.String(), d.reasons[id])
	}
	if len(ids) > maxReasons {
		err = fmt.Errorf("%w\nand %d more", err, len(ids)-maxReasons)
	}
	return err
}
