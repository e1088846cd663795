package orrery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/assets/bundle"
	"github.com/orrery/orrery/internal/assets/codegen"
	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/server/auth"
	"github.com/orrery/orrery/internal/server/messaging"
	"github.com/orrery/orrery/internal/server/node"
	"github.com/orrery/orrery/internal/storage/recording"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/sim"
)

// closeTime is how long a shutdown that could not save still waits for the store to close.
const closeTime = 2 * time.Second

// Server runs a game's worlds. It serves the game's page at /, the engine's routes under /orrery/, and
// /healthz, /readyz and /metrics. To mount it under a prefix, use [http.StripPrefix].
type Server struct {
	node       *node.Node
	store      store.Store
	forwarding forwarding

	shutdown sync.Once
	outcome  error // What the shutdown returned.
}

// NewServer starts a server, which must be shut down. Its error lists every mistake in the game's declarations,
// or says why the data cannot be used.
func NewServer(rules sim.Game, options Options) (*Server, error) {
	return newServer(rules, options, func(*node.Config) {})
}

// newServer lets its caller adjust the node once the store is open, as when a test puts faults in front of
// that. test/integration links to it by name.
func newServer(rules sim.Game, options Options, adjust func(*node.Config)) (*Server, error) {
	compiled, err := game.Compile(rules)
	if err != nil {
		return nil, err
	}
	proxies, err := auth.ParseProxies(options.TrustedProxies)
	if err != nil {
		return nil, err
	}
	config := node.Config{Game: compiled}
	if err := options.configure(&config); err != nil {
		return nil, err
	}
	storeName, err := openStore(&config, rules, options)
	if err != nil {
		return nil, err
	}
	defer logCopy(config.Store, config.Log)
	adjust(&config)
	n, err := node.New(config)
	if err != nil {
		err = fmt.Errorf("starting with the data in %s: %w", storeName, err)
		return nil, errors.Join(err, config.Store.Close())
	}
	s := &Server{node: n, store: config.Store, forwarding: forwarding{proxies: proxies, log: config.Log}}
	if options.Started != nil {
		options.Started(s)
	}
	return s, nil
}

// configure fills in a node's configuration, but for its store and its cluster. The game must be set.
func (o *Options) configure(config *node.Config) (err error) {
	config.Route = o.Route
	config.Origins = o.Origins
	config.NoJournal = o.NoJournal
	config.Log = cmp.Or(o.Log, slog.Default())
	config.Admin = node.Admin(o.Admin)
	config.Accounts = o.Accounts.config()
	for _, l := range o.Listeners {
		config.Listeners = append(config.Listeners, messaging.Listener(l))
	}
	for _, a := range o.Answerers {
		config.Answerers = append(config.Answerers, messaging.Answerer(a))
	}
	if err := o.Limits.configure(config); err != nil {
		return err
	}
	config.KeepRecordings = cmp.Or(o.KeepRecordings, recording.DefaultKeep)
	if config.KeepRecordings < 0 {
		return errors.New("the time to keep recordings is negative; " +
			"give --keep-recordings or Options.KeepRecordings one such as 720h")
	}
	config.Page, err = bundle.New(o.Web, codegen.Generate(config.Game.Name, &config.Game.Manifest))
	if err == nil && o.Record != "" {
		config.Recordings, err = recording.OpenFolder(o.Record, config.Game)
	}
	return err
}

// Post sends an event to a world, as [sim.Post] does. A durable one is in the store when this returns nil. If the
// store fails or ctx ends first, it may or may not arrive.
func (s *Server) Post(ctx context.Context, to sim.WorldID, event any) error {
	return s.node.Router.Post(ctx, tick.Address{World: worldOf(to)}, event)
}

// worldOf fills in the default key.
func worldOf(id sim.WorldID) tick.WorldID {
	id.Key = cmp.Or(id.Key, "0")
	return tick.WorldID(id)
}

// PostTo sends an event to a player's character, present or not, as [sim.PostTo] does. It is in the store when this
// returns nil. It is refused if 10,000 are waiting for them.
func (s *Server) PostTo(ctx context.Context, to sim.PlayerID, event any) error {
	return s.node.Router.Post(ctx, tick.Address{Player: string(to)}, event)
}

// ServeHTTP answers a request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.node.ServeHTTP(w, s.forwarding.resolve(r))
}

// Shutdown gives each world a last tick, tells every client why, and waits for the saves, the clients and the listeners
// until ctx ends. A world whose tick is stuck is left behind after five seconds. The error names the worlds whose
// last changes were not saved. A second call returns the same.
//
// A node of a cluster first moves its worlds to the others, for at most half the time until ctx's deadline, and at most
// five minutes.
func (s *Server) Shutdown(ctx context.Context) error {
	s.shutdown.Do(func() {
		var late <-chan time.Time
		s.outcome = s.node.Shutdown(ctx)
		if s.outcome != nil { // Close waits for a commit, and that may be what hangs.
			late = time.After(closeTime)
		}
		closed := make(chan error, 1)
		go func() { closed <- s.store.Close() }()
		select {
		case err := <-closed:
			s.outcome = errors.Join(s.outcome, err)
		case <-late:
		}
	})
	return s.outcome
}
