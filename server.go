package orrery

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	"github.com/orrery/orrery/internal/game"
	"github.com/orrery/orrery/internal/host"
	"github.com/orrery/orrery/internal/node"
	"github.com/orrery/orrery/internal/web"
	"github.com/orrery/orrery/sim"
)

// Server runs a game's worlds. It serves the game's page at /, the engine's routes under /orrery/, and /healthz.
// To mount it under a prefix, use [http.StripPrefix].
type Server struct{ node *node.Node }

// NewServer starts a server, which must be shut down. Its error lists every mistake in the game's declarations.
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
	n, err := node.New(config)
	if err != nil {
		return nil, err
	}
	return &Server{n}, nil
}

// ServeHTTP answers a request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.node.ServeHTTP(w, r) }

// Shutdown gives each world a last tick, tells every client why, and waits for the clients and the listeners until ctx
// ends. A world whose tick does not end is left behind after two seconds.
func (s *Server) Shutdown(ctx context.Context) { s.node.Shutdown(ctx) }
