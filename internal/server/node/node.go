package node

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/transport"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/internal/server/auth"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/internal/storage/recording"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/sim"
)

const maxBacklog = 2 << 20 // bytes behind a client's socket

// Config is all that a node is made from.
type Config struct {
	Rules     *rules.Game
	Store     store.Store                                                     // the caller closes it, after Shutdown
	Route     func(ctx context.Context, login sim.Login) (sim.WorldID, error) // may be nil
	Listeners []scheduler.Listener
	Answerers []Answerer
	Accounts  auth.Config // less what the node knows
	Page      http.Handler
	Origins   []string
	Log       *slog.Logger
	Portable  bool // use the portable pump everywhere

	// CrashFile is where Go is to report a crash of the process, if the process is this node's alone. It may be empty.
	CrashFile string

	Recordings     *recording.Folder // may be nil
	KeepRecordings time.Duration     // 0 keeps them for good.
	Limits         auth.LimitOptions
	MessageBuffer  int // Bytes of messages that may wait for one client, or 0 for the default.
	Admin          Admin
	Cluster        *Cluster         // nil for a lone server
	Clock          func() time.Time // the machine's, as far as dates go; nil is time.Now
}

// Node is a running server.
type Node struct {
	config    Config
	codec     *wire.Codec
	log       *logging.Log
	transport *transport.Server
	crew      *scheduler.Pool
	udp       udpSide
	listeners *scheduler.Listeners
	refusals  refusals
	failures  failureLog
	suspects  suspects
	archive   *repository.Repository
	authority *auth.Authenticator
	courier   *courier
	requests  requests
	cluster   *member // nil for a lone server
	admin

	life      context.Context // ends when shutdown begins
	endLife   context.CancelFunc
	saving    context.Context // ends when shutdown stops waiting for the store
	endSaving context.CancelFunc
	shutdown  sync.Once
	running   sync.WaitGroup // the rooms
	drained   chan struct{}  // closed when a shutdown has seen the last of them
	watched   chan struct{}  // closed when the watch has ended

	// mu is never held for long, nor by a tick. It is taken before a session's lock, and never under a link's.
	mu          sync.Mutex
	directory   *players.Directory
	limits      *auth.Limiter
	connections map[*connection]struct{}
	rooms       map[*room]struct{}        // until they have ended
	unsaved     []string                  // the worlds whose last changes a shutdown lost
	overdue     map[sim.WorldID]time.Time // when to try again to open a world for its posts
}

func (n *Node) locked(do func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	do()
}

// New starts a node, which must be shut down.
func New(config Config) (*Node, error) {
	if config.Clock == nil {
		config.Clock = time.Now
	}
	n := &Node{
		config: config, codec: wire.NewCodec(&config.Rules.Manifest), limits: auth.NewLimiter(config.Limits),
		drained: make(chan struct{}), watched: make(chan struct{}),
		connections: map[*connection]struct{}{}, rooms: map[*room]struct{}{}, overdue: map[sim.WorldID]time.Time{},
	}
	if err := errors.Join(scheduler.CheckListeners(config.Rules, config.Listeners), n.requests.setUp(n), checkOrigins(config.Origins), config.Admin.check(), config.Limits.Check()); err != nil {
		return nil, err
	}
	ctx := context.Background()
	saves, err := repository.Open(ctx, config.Rules, config.Store)
	if err != nil {
		return nil, err
	}
	key, err := config.Store.Key(ctx, auth.NewKey())
	if err != nil {
		return nil, err
	}
	var unfinished []tick.WorldID
	if config.Cluster == nil { // or else the node that leads sees to them
		unfinished, err = saves.Unfinished(ctx)
		if err != nil {
			return nil, err
		}
	}
	config.Accounts.Game, config.Accounts.Key, config.Accounts.Store = config.Rules.Name, key, config.Store
	config.Accounts.Playing, config.Accounts.Now = n.playing, n.date
	if config.Cluster != nil {
		config.Accounts.LockAccount = n.holdAccount
	}
	n.archive = saves
	if err := n.suspects.setUp(ctx, n); err != nil {
		return nil, err
	}
	n.authority, err = auth.New(config.Accounts)
	if err != nil {
		return nil, err
	}
	n.log, n.directory = logging.New(config.Log), players.New(config.Rules, shell{n})
	n.directory.Backlog.MessageBuffer = config.MessageBuffer
	saves.Playing = n.findPlaying
	n.life, n.endLife = context.WithCancel(ctx)
	n.saving, n.endSaving = context.WithCancel(ctx)
	if config.Cluster != nil {
		n.cluster, err = join(n, *config.Cluster)
		if err != nil {
			n.authority.Close()
			n.log.Close(ctx)
			return nil, err
		}
	}
	n.transport = transport.NewServer(transport.Options{MaxMessage: wire.MaxRequest, MaxBacklog: maxBacklog, Portable: config.Portable})
	n.crew = scheduler.NewPool(n.transport)
	n.listeners = scheduler.StartListeners(config.Listeners, n.log)
	n.courier = startCourier(n)
	n.openAdmin()
	if n.cluster != nil {
		n.cluster.start()
	}
	for _, name := range unfinished {
		n.summon(sim.WorldID(name))
	}
	if config.Recordings != nil && config.KeepRecordings > 0 {
		config.Recordings.Expire(n.life, config.KeepRecordings, n.log)
	}
	go n.watch()
	if len(config.Rules.Queues) > 0 {
		go n.match()
	}
	return n, nil
}

// watch is the one clock of everything that times out. It keeps clients' lines alive while a shutdown waits for the store.
func (n *Node) watch() {
	defer close(n.watched)
	ticker := time.NewTicker(scheduler.CheckPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-n.drained:
			return
		}
		if now := time.Now(); n.life.Err() == nil {
			n.locked(func() {
				n.directory.Sweep()
				n.limits.Sweep(now)
				if n.cluster != nil {
					n.cluster.sweep(now)
				}
			})
			n.summonOverdue(now)
		}
		rooms, connections := n.census()
		for _, r := range rooms {
			r.runner.Check()
		}
		for _, c := range connections {
			c.heed(c.link.Check(time.Now()))
		}
	}
}

func (n *Node) census() ([]*room, []*connection) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.AppendSeq(make([]*room, 0, len(n.rooms)), maps.Keys(n.rooms)),
		slices.AppendSeq(make([]*connection, 0, len(n.connections)), maps.Keys(n.connections))
}
