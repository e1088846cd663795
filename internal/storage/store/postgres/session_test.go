package postgres

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

// await returns once a query gives true. It has a connection of its own.
func await(t *testing.T, url, query string, args ...any) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	ok(t, err)
	defer closeConn(conn)
	for so := false; !so; {
		ok(t, conn.QueryRow(ctx, `SELECT (`+query+`) FROM pg_sleep(0.02)`, args...).Scan(&so))
	}
}

func TestACommitOutlivesACrashOfAServerThatWouldNotWaitForItsLog(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, "synchronous_commit=off", "wal_writer_delay=10s")
	s := open(t, server.Database(), Alone)
	for serial := range int64(3) {
		ok(t, s.Commit(t.Context(), save(serial+1, "saved")))
	}
	server.Crash()
	server.Resume()
	if serial := serialOf(t, s); serial != 3 {
		t.Fatalf("read save %d", serial)
	}
}

func TestAnIdleServerTakesItsLockAgainAfterARestart(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	url := server.Database()
	open(t, url, Alone)
	server.Stop()
	server.Resume()
	await(t, url, `SELECT count(*) > 0 FROM pg_locks WHERE locktype = 'advisory'`)
	says(t, openError(t, url, Alone), "in use by another server")
}

func TestSessions(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	// alter changes what new connections to a store's database start with.
	alter := func(url, change string) {
		address, _ := parseAddress(url)
		server.Exec("postgres", "ALTER DATABASE "+address.config.ConnConfig.Database+" "+change)
	}
	t.Run("AStricterCommitIsKept", func(t *testing.T) {
		url := server.Database()
		alter(url, "SET synchronous_commit = remote_apply")
		if got, err := sqlstore.ReadOne(t.Context(), database{open(t, url, Alone)}, sqlstore.Scalar[string], `SHOW synchronous_commit`); got != "remote_apply" {
			t.Fatal(got, err)
		}
	})
	t.Run("AScanMayBeReadSlowlyWhateverTheDatabaseAllows", func(t *testing.T) {
		url := server.Database()
		s := open(t, url, Alone)
		ok(t, s.Commit(t.Context(), save(1, "first")))
		alter(url, "SET idle_in_transaction_session_timeout = 10")
		ok(t, s.Scan(t.Context(), store.Visitor{
			Total: func(int64) {
				await(t, url, `SELECT count(*) = 0 FROM pg_stat_activity WHERE state = 'idle in transaction' AND now() - state_change < '50ms'`)
			},
			Character: func(store.Character) error { return nil },
		}))
	})
	t.Run("AConnectionThatCannotWriteIsReplaced", func(t *testing.T) { // as is one to a primary that has been demoted
		url := server.Database()
		s := open(t, url, Alone)
		alter(url, "SET default_transaction_read_only = on")
		ok(t, s.writer.queue.Lock(t.Context()))
		_, err := s.writer.conn.Exec(t.Context(), "SET default_transaction_read_only = on")
		s.writer.queue.Unlock()
		ok(t, err)
		says(t, s.Commit(t.Context(), save(1, "first")), "read-only")
		alter(url, "RESET default_transaction_read_only")
		_ = s.Commit(t.Context(), save(1, "first")) // its connection may have been made just before
		ok(t, s.Commit(t.Context(), save(1, "first")))
	})
	t.Run("AReadGetsPastAConnectionThatAFirewallForgot", func(t *testing.T) {
		url := server.Database()
		proxy := server.Proxy(t, url)
		ok(t, openError(t, url, Alone))
		s := open(t, proxy.URL, ReadOnly)
		proxy.Forget()
		await(t, url, `SELECT now() - state_change > '1.5s' FROM pg_stat_activity WHERE application_name = $1`, s.tag)
		serialOf(t, s)
	})
	t.Run("APoolerOfSessionsWorks", func(t *testing.T) {
		url := server.Pooler(t, server.Database(), "session")
		s := open(t, url, Alone)
		ok(t, s.Commit(t.Context(), save(1, "first")))
		if err := s.Commit(t.Context(), save(3, "third")); !errors.Is(err, store.ErrConflict) || serialOf(t, s) != 1 {
			t.Fatal(err)
		}
		says(t, openError(t, url, Alone), "in use by another server")
		ok(t, s.writer.queue.Lock(t.Context()))
		defer closeConn(s.writer.conn)
		s.writer.conn = nil // lost, with its lock held
		s.writer.queue.Unlock()
		ok(t, s.Commit(t.Context(), save(2, "second")))
	})
	t.Run("APoolerOfTransactionsIsRefused", func(t *testing.T) {
		url := server.Pooler(t, server.Database(), "transaction")
		neighbour, err := pgx.Connect(t.Context(), url)
		ok(t, err)
		defer closeConn(neighbour)
		settings := func() (all string) {
			const query = `SELECT string_agg(name || '=' || setting, ' ') FROM pg_settings WHERE source = 'session' AND name <> 'application_name'`
			ok(t, neighbour.QueryRow(t.Context(), `SELECT coalesce((`+query+`), '')`, pgx.QueryExecModeExec).Scan(&all))
			return all
		}
		before := settings()
		says(t, openError(t, url, Alone), "transaction mode")
		if after := settings(); after != before {
			t.Errorf("another client's settings were %q, and are now %q", before, after)
		}
	})
}

func TestSavesGoOnAfterASwitchoverBetweenTwoHosts(t *testing.T) {
	t.Parallel()
	first := pgtest.Start(t)
	url := first.Database()
	second := first.Standby()
	url = strings.Replace(url, first.Addr, first.Addr+","+second.Addr, 1)
	s := open(t, url, Alone)
	ok(t, s.Commit(t.Context(), save(1, "first")))

	first.SwitchOver(second)
	_ = s.Commit(t.Context(), save(2, "second")) // This may be the one that finds its connection gone.
	ok(t, s.Commit(t.Context(), save(2, "second")))
	if serial := serialOf(t, s); serial != 2 {
		t.Errorf("read save %d", serial)
	}
	if standby, err := sqlstore.ReadOne(t.Context(), database{s}, sqlstore.Scalar[bool], `SELECT pg_is_in_recovery()`); standby || err != nil {
		t.Errorf("reads go to the standby, which may lag: %v", err)
	}
	says(t, openError(t, url, Alone), "in use by another server")
}
