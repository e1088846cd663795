package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

// Hazard is a setting of the database that can lose a commit, and that a connection cannot change
// for itself.
type Hazard struct {
	Setting string // It is written as in postgresql.conf, with its present value.
	Risk    string
}

// durability is the settings that decide whether a commit lasts.
type durability struct {
	fsync, fullPageWrites bool
	commit, standbyNames  string
}

func durabilityColumns(d *durability) []any {
	return []any{&d.fsync, &d.fullPageWrites, &d.commit, &d.standbyNames}
}

// Hazards lists the database's unsafe settings. Replication settings count only if the URL names
// several servers.
func (s *Store) Hazards(ctx context.Context) ([]Hazard, error) {
	d, err := sqlstore.ReadOne(ctx, database{s}, durabilityColumns, `SELECT
		current_setting('fsync')::bool, current_setting('full_page_writes')::bool,
		current_setting('synchronous_commit'), current_setting('synchronous_standby_names')`)
	if err != nil {
		return nil, err
	}
	const failover = "a failover can lose saves and durable commands that were answered"
	var hazards []Hazard
	if !d.fsync {
		hazards = append(hazards, Hazard{"fsync=off", "a power cut can corrupt the whole database"})
	}
	if !d.fullPageWrites {
		hazards = append(hazards, Hazard{
			"full_page_writes=off",
			"a power cut can corrupt pages, unless the file system never writes part of one",
		})
	}
	if s.hasSeveralHosts() && d.standbyNames == "" {
		hazards = append(hazards, Hazard{"synchronous_standby_names=''", failover})
	}
	if s.hasSeveralHosts() && d.commit == "local" {
		hazards = append(hazards, Hazard{"synchronous_commit=local", failover})
	}
	return hazards, nil
}

// hasSeveralHosts reports whether the URL names more than one server. It ignores the fallbacks that
// differ only in their use of TLS.
func (a address) hasSeveralHosts() bool {
	first := a.config.ConnConfig
	return slices.ContainsFunc(first.Fallbacks, func(other *pgconn.FallbackConfig) bool {
		return other.Host != first.Host || other.Port != first.Port
	})
}
