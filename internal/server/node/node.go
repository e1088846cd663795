// Package node is a running server. It puts sockets, logins, HTTP, metrics and a clock around a
// core.Core, and shuts all of that down in order.
package node

import (
	"context"
	cryptorand "crypto/rand"
	"crypto/tls"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/net/chooser"
	"github.com/orrery/orrery/internal/net/transport"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/internal/server/auth"
	"github.com/orrery/orrery/internal/server/core"
	"github.com/orrery/orrery/internal/server/env"
	"github.com/orrery/orrery/internal/server/httpapi"
	"github.com/orrery/orrery/internal/server/matchmaking"
	"github.com/orrery/orrery/internal/server/messaging"
	"github.com/orrery/orrery/internal/server/room"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/internal/storage/recording"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/sim"
)

// maxBacklog is how many bytes may wait behind a client's socket.
const maxBacklog = 2 << 20

// Config is all that a node is made from.
type Config struct {
	Game  *rules.Game
	Store store.Store // The caller closes it, after Shutdown.
	// Cluster is core.Lone() for a server that runs alone.
	Cluster core.Cluster
	Log     *slog.Logger
	// Clock is the machine's date. If it is nil, that is time.Now.
	Clock func() time.Time
	// CPUUsage reads the server's processor. If it is nil, the system is asked about the process.
	CPUUsage func() chooser.Usage

	// These are the game's program. Route may be nil.
	Route     func(ctx context.Context, login sim.Login) (sim.WorldID, error)
	Listeners []messaging.Listener
	Answerers []messaging.Answerer
	Page      http.Handler

	Accounts auth.Config // New fills in what only the node knows.
	Origins  []string
	Limits   auth.LimitOptions
	// MessageBuffer is the most bytes of messages that may wait for one client, or 0 for the default.
	MessageBuffer int
	Admin         Admin
	// Portable has sockets read and written by goroutines, even where they could be polled.
	Portable bool
	// Alarm has a timer of the kernel's back up the ticks' timer. That would stop a fake clock.
	Alarm bool

	// NoJournal has commands answered at once, and a crash go back to the last saves.
	NoJournal bool
	// CheckpointPeriod is as in journal.Config.
	CheckpointPeriod time.Duration

	// CrashFile is where Go is to report a crash, if the process is this node's alone. It may be empty.
	CrashFile      string
	Recordings     *recording.Folder // It is nil unless runs are recorded.
	KeepRecordings time.Duration     // 0 keeps them for good.
}

func (c *Config) check() error {
	return errors.Join(
		messaging.CheckListeners(c.Game, c.Listeners),
		messaging.CheckAnswerers(c.Game, c.Answerers),
		httpapi.CheckOrigins(c.Origins),
		c.Admin.check(),
		c.Limits.Check(),
	)
}

// Node is a running server.
type Node struct {
	*core.Core
	http *httpapi.Handler

	config        Config
	transport     *transport.Server
	pool          *scheduler.Pool
	stopAlarm     func() // It is nil if the pool has no alarm.
	program       *messaging.Program
	authenticator *auth.Authenticator
	connections   connectionSet
	datagrams     datagramPolicy
	refusals      refusals
	meter         meter

	shutdown    sync.Once
	shutdownErr error
	roomsGone   chan struct{} // It is closed when a shutdown has seen the last room end.
	clockDone   chan struct{} // It is closed when runClock has returned.
}

// New starts a node, which must be shut down.
func New(config Config) (*Node, error) {
	if config.Clock == nil {
		config.Clock = time.Now
	}
	if config.CPUUsage == nil {
		config.CPUUsage = processUsage("/proc")
	}
	if err := config.check(); err != nil {
		return nil, err
	}
	n := &Node{config: config, roomsGone: make(chan struct{}), clockDone: make(chan struct{})}
	n.connections.init(config.Limits)
	n.meter.init(config.Game, config.Admin)
	n.transport = transport.NewServer(transport.Options{
		MaxMessage: wire.MaxRequest,
		MaxBacklog: maxBacklog,
		Portable:   config.Portable,
	})
	n.pool = scheduler.NewPool(n.transport)

	ctx := context.Background()
	log := logging.New(config.Log)
	if err := n.open(ctx, log); err != nil {
		if n.Core != nil {
			n.StopSaving()
		}
		n.transport.Shutdown(ctx)
		log.Close(ctx)
		return nil, err
	}
	n.start()
	return n, nil
}

// open does all that can fail: it reads the store, and joins the cluster.
func (n *Node) open(ctx context.Context, log *logging.Log) (err error) {
	config := &n.config
	n.Core, err = core.New(ctx, core.Config{
		Game:          config.Game,
		Store:         config.Store,
		Executor:      n.pool,
		Cluster:       config.Cluster,
		Log:           log,
		Clock:         config.Clock,
		Route:         config.Route,
		Secret:        cryptorand.Text,
		MessageBuffer: config.MessageBuffer,
		Journals:      !config.NoJournal,
		CrashFile:     config.CrashFile,
		NewOutside: func(e *env.Env) messaging.Outside {
			n.program = messaging.NewProgram(e, config.Listeners, config.Answerers, config.Cluster.Leads)
			return n.program
		},
		Rooms: room.Config{
			Seeds:            func(*worlds.Run) (uint64, uint64) { return rand.Uint64(), rand.Uint64() },
			Recordings:       config.Recordings,
			Meters:           n.meter.byKind,
			CheckpointPeriod: config.CheckpointPeriod,
		},
	})
	if err != nil {
		return err
	}
	n.authenticator, err = n.newAuthenticator(ctx)
	if err != nil {
		return err
	}
	if err := n.Cluster.Join(n.Core); err != nil {
		n.authenticator.Close()
		return err
	}
	return nil
}

func (n *Node) start() {
	config := &n.config
	if config.Alarm {
		n.stopAlarm = n.pool.UseAlarm()
	}
	n.program.Start()
	n.startTelemetry()
	n.http = httpapi.New(httpapi.Config{
		Core:             n.Core,
		Authenticator:    n.authenticator,
		Origins:          config.Origins,
		Page:             config.Page,
		Admin:            n.newConsole(),
		Connect:          n.connect,
		LimitGuestChecks: n.limitGuestChecks,
		Unhealthy:        n.unhealthy,
		Unready:          n.unready,
	})
	n.Cluster.Start(core.Hooks{DropClients: n.dropAll, RewindOutbox: n.program.Rewind})
	if config.Recordings != nil && config.KeepRecordings > 0 {
		config.Recordings.Expire(n.Serving, config.KeepRecordings, n.Log)
	}
	go n.runClock()
	if len(n.Game.Queues) > 0 {
		go n.runMatchmaker()
	}
}

// ServeHTTP answers a request.
func (n *Node) ServeHTTP(w http.ResponseWriter, r *http.Request) { n.http.ServeHTTP(w, r) }

// ServeWebTransport takes connections on a UDP socket until Shutdown. If secure is nil, the node makes
// a certificate of its own.
func (n *Node) ServeWebTransport(socket net.PacketConn, secure *tls.Config) error {
	endpoint, err := n.transport.Listen(socket, secure, http.HandlerFunc(n.http.ConnectOverUDP))
	if err == nil {
		n.http.OfferWebTransport(endpoint)
	}
	return err
}

// runClock is the one clock of everything that times out. It goes on while a shutdown waits for the
// store, to keep clients' connections alive.
func (n *Node) runClock() {
	defer close(n.clockDone)
	ticker := time.NewTicker(scheduler.CheckPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-n.roomsGone:
			return
		}
		n.Sweep()
		n.Rooms.CheckStuck()
		n.connections.sweep(time.Now())
		connections := n.connections.all()
		for _, c := range connections {
			c.handle(c.conn.Check(time.Now()))
			n.meter.collect(&c.traffic)
		}
		n.chooseTransports(connections)
	}
}

// runMatchmaker has a goroutine to itself, since a game's own matcher may be slow. A shutdown does not
// wait for it.
func (n *Node) runMatchmaker() {
	ticker := time.NewTicker(matchmaking.Period)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if !n.Outage.Active() {
				n.Matchmaker.Round()
			}
		case <-n.Serving.Done():
			return
		}
	}
}
