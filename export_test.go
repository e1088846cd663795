package orrery

import (
	"github.com/orrery/orrery/internal/node"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/sim"
)

// NewServerOver is NewServer with something in front of its store.
func NewServerOver(rules sim.Game, options Options, wrap func(store.Store) store.Store) (*Server, error) {
	return newServer(rules, options, func(config *node.Config) { config.Store = wrap(config.Store) })
}
