package integration_test

import (
	_ "unsafe" // for go:linkname

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/internal/server/node"
	"github.com/orrery/orrery/sim"
)

// newAdjustedServer is the root package's newServer, and must have its signature. Linking to it keeps a hook for tests
// out of the public API.
//
//go:linkname newAdjustedServer github.com/orrery/orrery.newServer
func newAdjustedServer(rules sim.Game, options orrery.Options, adjust func(*node.Config)) (*orrery.Server, error)
