package orrery

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/orrery/orrery/internal/node"
	"github.com/orrery/orrery/internal/store/postgres"
	"github.com/orrery/orrery/internal/store/sqlite"
	"github.com/orrery/orrery/sim"
)

func dataFolder(rules sim.Game, options Options) string {
	return cmp.Or(options.Data, filepath.Join("data", rules.Name))
}

// openStore gives a node its store, and says what to call that.
func openStore(config *node.Config, rules sim.Game, options Options) (name string, err error) {
	if options.Postgres == "" {
		name = dataFolder(rules, options)
		config.Store, err = sqlite.Open(name)
		return name, err
	}
	database, err := postgres.Open(context.Background(), options.Postgres, postgres.Alone)
	if err != nil {
		return "", err
	}
	config.Store = database
	return database.String(), nil
}
