package node

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/cluster"
	"github.com/orrery/orrery/internal/cluster/bus"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// controlTime is how long one try at the registry may take, but for a renewal.
const controlTime = 10 * time.Second

// Cluster is what a node needs to be one of several. docs/internals/cluster-design.md has the design.
type Cluster struct {
	Registry  store.Registry // the other face of Config.Store
	NATS      string
	Advertise string
}

// member is a node's part in a cluster.
type member struct {
	Cluster
	node     *Node
	bus      *bus.Bus
	busDown  atomic.Bool
	origins  sync.Map // of the pages of every node that there has been
	misfits  atomic.Int32
	lists    lists
	receipts receipts
	unheard  map[store.NodeID]error // why nodes' tickets did not come in the last round; the matching goroutine's
	calendar *cluster.Calendar
	retire   context.CancelFunc
	retired  chan struct{}

	// Guarded by the node's mu.
	term     *term // the latest, which may have ended
	draining bool
	leaving  bool // a shutdown has begun
	moves    map[tick.WorldID]*move
	pulled   map[tick.WorldID]bool // the worlds that an older build is sending here
	pinned   map[string]int        // the players whose seats are kept although the directory may have none, by how many want that
	polled   time.Time             // when another node last asked for this one's tickets, and had had the ones before
}

// join makes a node a member. Nothing else of it is running yet.
func join(n *Node, config Cluster) (*member, error) {
	m := &member{Cluster: config, node: n, moves: map[tick.WorldID]*move{}, pulled: map[tick.WorldID]bool{}, retired: make(chan struct{})}
	m.calendar, m.pinned = cluster.NewCalendar(n.config.Clock()), map[string]int{}
	var err error
	m.bus, err = bus.Dial(config.NATS, m.busChanged)
	if err != nil {
		return nil, err
	}
	m.term, err = m.enrol(n.life)
	if err != nil {
		m.bus.Close()
		return nil, err
	}
	n.directory.Join(m)
	return m, nil
}

func (m *member) busChanged(err error) {
	if err != nil && !errors.Is(err, bus.ErrDown) { // no reconnection would follow, to end an outage
		m.node.log.Limited(slog.LevelWarn, "messages between nodes were lost", "", "error", err)
	} else if was := m.busDown.Swap(err != nil); err != nil && !was {
		m.node.log.Limited(slog.LevelWarn, "NATS cannot be reached; play goes on, but queues, lists, requests and posts that are not Durable stay on this node", "", "error", err)
	} else if err == nil && was {
		m.node.log.Limited(slog.LevelInfo, "NATS can be reached again", "")
	}
}

// until waits for something that is asked under the node's mu, and reports whether it came before ctx ended.
func (m *member) until(ctx context.Context, happened func() bool) (so bool) {
	for {
		m.node.locked(func() { so = happened() })
		if so || !pause(ctx, 10*time.Millisecond) {
			return so
		}
	}
}

// writing returns the context of what is done for a world or a seat, which in a cluster ends with the lease. mu is held.
func (n *Node) writing() context.Context {
	if n.cluster != nil {
		return n.cluster.term.ctx
	}
	return n.saving
}
