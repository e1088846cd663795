package orrery

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"

	"github.com/orrery/orrery/internal/cluster/coordinator"
	"github.com/orrery/orrery/internal/server/core"
	"github.com/orrery/orrery/internal/server/node"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/postgres"
	"github.com/orrery/orrery/internal/storage/store/sqlite"
	"github.com/orrery/orrery/sim"
)

func dataFolder(rules sim.Game, options Options) string {
	return cmp.Or(options.Data, filepath.Join("data", rules.Name))
}

// openStore gives a node its store and its cluster, and returns what to call that store in an error.
func openStore(config *node.Config, rules sim.Game, options Options) (name string, err error) {
	member, err := options.Cluster.check(options.Postgres)
	if err != nil {
		return "", err
	}
	config.Cluster = core.Lone()
	if options.Postgres == "" {
		name = dataFolder(rules, options)
		config.Store, err = sqlite.Open(name)
		return name, err
	}
	mode := postgres.Alone
	if member != nil {
		mode = postgres.Together
	}
	database, err := postgres.Open(context.Background(), options.Postgres, mode)
	if err != nil {
		return "", err
	}
	warnOfHazards(database, config.Log)
	config.Store = database
	if member != nil {
		member.Registry = database
		config.Cluster = coordinator.New(*member)
	}
	return database.String(), nil
}

func warnOfHazards(database *postgres.Store, log *slog.Logger) {
	hazards, err := database.Hazards(context.Background())
	if err != nil {
		log.Warn("PostgreSQL's settings could not be checked", "error", err)
	}
	for _, hazard := range hazards {
		log.Warn("PostgreSQL has an unsafe setting", "setting", hazard.Setting, "risk", hazard.Risk)
	}
}

// logCopy says where the saves were copied to, if this start has upgraded them.
func logCopy(saves store.Store, log *slog.Logger) {
	if file, ok := saves.(*sqlite.Store); ok && file.NewCopy() != "" {
		log.Info("the saves were copied before their upgrade", "copy", file.NewCopy())
	}
	if file, ok := saves.(*sqlite.Store); ok && file.TornJournalBytes() > 0 {
		log.Warn("the journal was torn, and is replayed up to the tear", "lost_bytes", file.TornJournalBytes())
	}
}
