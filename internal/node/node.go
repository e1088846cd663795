// Package node wires a server together: connections come in through the transport and a gate, are seated in rooms,
// and get each room's stream.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/archive"
	"github.com/orrery/orrery/internal/auth"
	"github.com/orrery/orrery/internal/host"
	"github.com/orrery/orrery/internal/record"
	"github.com/orrery/orrery/internal/report"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/transport"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/internal/world"
	"github.com/orrery/orrery/sim"
)

const (
	maxConnections = 50_000
	maxWorlds      = 50_000
	maxBacklog     = 2 << 20 // bytes behind a client's socket
	stopTime       = 2 * time.Second
)

// Config is all that a node is made from.
type Config struct {
	Rules     *world.Rules
	Store     store.Store                                                     // the caller closes it, after Shutdown
	Route     func(ctx context.Context, login sim.Login) (sim.WorldID, error) // may be nil
	Listeners []host.Listener
	Page      http.Handler
	Origins   []string
	Log       *slog.Logger
	Portable  bool // use the portable pump everywhere

	Recordings *record.Folder // may be nil
}

// Node is a running server.
type Node struct {
	config    Config
	codec     *wire.Codec
	log       *report.Log
	transport *transport.Server
	listeners *host.Listeners
	refusals  refusals
	archive   *archive.Archive
	guests    auth.Guests
	courier   *courier
	hellos    atomic.Uint64

	life      context.Context // ends when shutdown begins
	endLife   context.CancelFunc
	saving    context.Context // ends when shutdown stops waiting for the store
	endSaving context.CancelFunc
	shutdown  sync.Once
	running   sync.WaitGroup // the rooms
	watched   chan struct{}  // closed when the watch has ended

	// mu may be taken while a connection's is held, never the other way round.
	mu          sync.Mutex
	connections map[*connection]struct{}
	rooms       map[*room]struct{}    // until they have ended
	latest      map[sim.WorldID]*room // of each world, until it has ended
	claims      map[string]*claim     // by player
	unsaved     []string              // the worlds whose last changes a shutdown lost
	failures    map[sim.WorldID]failures
	overdue     map[sim.WorldID]time.Time // when to try again to open a world for its posts
	lastSeat    tick.Seat
}

// New starts a node, which must be shut down.
func New(config Config) (*Node, error) {
	if err := errors.Join(host.CheckListeners(config.Rules, config.Listeners), checkOrigins(config.Origins)); err != nil {
		return nil, err
	}
	ctx := context.Background()
	saves, err := archive.Open(ctx, config.Rules, config.Store)
	if err != nil {
		return nil, err
	}
	key, err := config.Store.Key(ctx, auth.NewKey())
	if err != nil {
		return nil, err
	}
	unfinished, err := saves.Unfinished(ctx)
	if err != nil {
		return nil, err
	}
	n := &Node{
		archive: saves, guests: auth.Guests{Key: key, Game: config.Rules.Name},
		config: config, codec: wire.NewCodec(&config.Rules.Manifest), log: report.New(config.Log),
		transport:   transport.NewServer(transport.Options{MaxMessage: wire.MaxRequest, MaxBacklog: maxBacklog, Portable: config.Portable}),
		connections: map[*connection]struct{}{}, rooms: map[*room]struct{}{}, latest: map[sim.WorldID]*room{}, claims: map[string]*claim{},
		failures: map[sim.WorldID]failures{}, overdue: map[sim.WorldID]time.Time{}, watched: make(chan struct{}),
	}
	n.listeners = host.StartListeners(config.Listeners, n.log)
	n.life, n.endLife = context.WithCancel(ctx)
	n.saving, n.endSaving = context.WithCancel(ctx)
	n.courier = startCourier(n)
	for _, name := range unfinished {
		n.summon(sim.WorldID(name))
	}
	go n.watch()
	return n, nil
}

// watch is the one clock of everything that times out.
func (n *Node) watch() {
	defer close(n.watched)
	ticker := time.NewTicker(host.CheckPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-n.life.Done():
			return
		}
		now := time.Now()
		n.closeIdleRooms(now)
		n.dismissStranded(now)
		n.summonOverdue(now)
		rooms, connections := n.census()
		for _, r := range rooms {
			r.runner.Check()
		}
		for _, c := range connections {
			c.check()
		}
	}
}

func (n *Node) census() ([]*room, []*connection) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.AppendSeq(make([]*room, 0, len(n.rooms)), maps.Keys(n.rooms)),
		slices.AppendSeq(make([]*connection, 0, len(n.connections)), maps.Keys(n.connections))
}

// Shutdown gives each world a last tick, tells every client why, and waits for the saves, the clients and the
// listeners until ctx ends. Its error names the worlds whose last changes were not saved.
func (n *Node) Shutdown(ctx context.Context) error {
	n.shutdown.Do(func() {
		defer n.endSaving()
		defer context.AfterFunc(ctx, n.endSaving)()
		n.mu.Lock() // so that no room is opened after the census
		n.endLife()
		n.mu.Unlock()
		<-n.watched
		n.stopRooms()
		_, connections := n.census()
		for _, c := range connections {
			c.dismiss(shuttingDown())
		}
		n.transport.Shutdown(ctx)
		n.courier.close()
		if !n.listeners.Close(ctx) {
			n.log.Limited(slog.LevelError, "listeners had not finished, and were cancelled", "")
		}
		if n.config.Recordings != nil && !n.config.Recordings.Wait(ctx) {
			n.log.Limited(slog.LevelError, "recordings had not been written to their end, and may be cut short", "")
		}
		n.log.Limited(slog.LevelInfo, "stopped", "", n.refusals.summary()...)
		lastWords, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		n.log.Close(lastWords)
		slices.Sort(n.unsaved)
		n.unsaved = slices.Compact(n.unsaved)
	})
	if len(n.unsaved) > 0 {
		return fmt.Errorf("these worlds could not be saved, and will start from an earlier save: %s", strings.Join(n.unsaved, ", "))
	}
	return nil
}

func (n *Node) stopRooms() {
	rooms, _ := n.census()
	for _, r := range rooms {
		r.runner.Stop()
	}
	n.running.Wait()
}

func shuttingDown() *wire.Goodbye {
	return wire.NewGoodbye(wire.Shutdown, "the server is shutting down")
}
