package integration_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
)

func TestUnsafeSettingsOfPostgreSQLAreNamedAtTheStart(t *testing.T) {
	warnings := func(url string) *journal {
		log := newJournal()
		server, err := newServer(t, newYard().game(), orrery.Options{Postgres: url, Log: slog.New(slog.NewTextHandler(log, nil))})
		must(t, err)
		must(t, server.Shutdown(t.Context()))
		return log
	}
	safe := pgtest.Start(t, "fsync=on")
	wantEqual(t, "warnings of a safe database", warnings(safe.Database()).count("level=WARN"), 0)

	unsafe := pgtest.Start(t, "fsync=off", "full_page_writes=off", "synchronous_commit=local")
	twoHosts := strings.Replace(unsafe.Database(), unsafe.Addr, unsafe.Addr+","+safe.Addr, 1)
	wantText(t, warnings(twoHosts).String(), "fsync=off", "full_page_writes=off", "synchronous_standby_names", "synchronous_commit=local")
}
