package orrery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"

	"github.com/orrery/orrery/internal/game"
	"github.com/orrery/orrery/internal/host"
	"github.com/orrery/orrery/internal/node"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/store/sqlite"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/web"
	"github.com/orrery/orrery/sim"
)

// Server runs a game's worlds. It serves the game's page at /, the engine's routes under /orrery/, and /healthz.
// To mount it under a prefix, use [http.StripPrefix].
type Server struct {
	node  *node.Node
	store store.Store
}

// NewServer starts a server, which must be shut down. Its error lists every mistake in the game's declarations,
// or says why the data cannot be used.
func NewServer(rules sim.Game, options Options) (*Server, error) {
	compiled, err := game.Compile(rules)
	if err != nil {
		return nil, err
	}
	config := node.Config{Rules: compiled, Route: options.Route, Origins: options.Origins, Log: cmp.Or(options.Log, slog.Default())}
	if config.Page, err = web.New(options.Web, web.Generate(compiled.Name, &compiled.Manifest)); err != nil {
		return nil, err
	}
	for _, l := range options.Listeners {
		config.Listeners = append(config.Listeners, host.Listener(l))
	}
	folder := dataFolder(rules, options)
	if config.Store, err = sqlite.Open(folder); err != nil {
		return nil, err
	}
	n, err := node.New(config)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting with the data in %s: %w", folder, err), config.Store.Close())
	}
	s := &Server{n, config.Store}
	if options.Started != nil {
		options.Started(s)
	}
	return s, nil
}

func dataFolder(rules sim.Game, options Options) string {
	return cmp.Or(options.Data, filepath.Join("data", rules.Name))
}

// Post sends an event to a world, as [sim.Post] does. A durable one is in the store when this returns nil.
func (s *Server) Post(ctx context.Context, to sim.WorldID, event any) error {
	return s.node.Post(ctx, tick.Address{Kind: to.Kind, Key: cmp.Or(to.Key, "0")}, event)
}

// PostTo sends an event to a player's character, present or not, as [sim.PostTo] does. It is in the store when this
// returns nil. It is refused if 10,000 are waiting for them.
func (s *Server) PostTo(ctx context.Context, to sim.PlayerID, event any) error {
	return s.node.Post(ctx, tick.Address{Player: string(to)}, event)
}

// ServeHTTP answers a request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.node.ServeHTTP(w, r) }

// Shutdown gives each world a last tick, tells every client why, and waits for the saves, the clients and the listeners
// until ctx ends. A world whose tick does not end is left behind after two seconds. The error names the worlds whose
// last changes were not saved.
func (s *Server) Shutdown(ctx context.Context) error {
	return errors.Join(s.node.Shutdown(ctx), s.store.Close())
}
