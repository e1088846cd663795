package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
	"github.com/orrery/orrery/internal/storage/store/storetest"
)

var town = tick.WorldID{Kind: "town", Key: "0"}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func open(t testing.TB, url string, mode Mode) *Store {
	t.Helper()
	s, err := Open(t.Context(), url, mode)
	ok(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func openError(t *testing.T, url string, mode Mode) error {
	s, err := Open(t.Context(), url, mode)
	if err == nil {
		return s.Close()
	}
	return err
}

func save(serial int64, header string) store.Change {
	return store.Change{
		World:      &store.WorldChange{WorldRecord: store.WorldRecord{Name: town, Serial: serial, Header: []byte(header)}},
		Characters: []store.Character{{Player: "ann", Version: serial}},
		Posts:      []store.Post{{ID: header}},
	}
}

func serialOf(t *testing.T, s *Store) int64 {
	t.Helper()
	w, _, err := s.World(t.Context(), town)
	ok(t, err)
	return w.Serial
}

func TestStore(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	storetest.Run(t, func(t *testing.T) store.Store { return open(t, server.Database(), Alone) })
}

func TestOpening(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	t.Run("ManyNodesMakeTheTablesAtOnce", func(t *testing.T) {
		url, errs := server.Database(), make([]error, 6)
		var group sync.WaitGroup
		for i := range errs {
			group.Go(func() {
				var s *Store
				s, errs[i] = Open(t.Context(), url, Together)
				if errs[i] == nil {
					errs[i] = errors.Join(s.AddShapes(t.Context(), []string{"a", "b"}), s.Close())
				}
			})
		}
		group.Wait()
		ok(t, errors.Join(errs...))
		if shapes, err := open(t, url, ReadOnly).Shapes(t.Context()); fmt.Sprint(shapes) != "[{1 a} {2 b}]" {
			t.Fatal(shapes, err)
		}
	})
	t.Run("ALoneServerSharesWithNoWriter", func(t *testing.T) {
		url := server.Database()
		alone := open(t, url, Alone)
		says(t, openError(t, url, Together), "in use by another server")
		says(t, open(t, url, ReadOnly).Commit(t.Context(), save(1, "")), "reading only")
		ok(t, alone.Close())
		open(t, url, Together)
		says(t, openError(t, url, Alone), "in use by another server")
	})
	t.Run("ReadingMakesNoTables", func(t *testing.T) {
		url := server.Database()
		says(t, openError(t, url, ReadOnly), "there is no store")
		says(t, openError(t, url, ReadOnly), "there is no store")
	})
	t.Run("ANewerFormatIsRefused", func(t *testing.T) {
		url := server.Database()
		s := open(t, url, Together)
		_, err := s.readers.Exec(t.Context(), `INSERT INTO migrations (version_id, is_applied) VALUES (99, true)`)
		ok(t, err)
		says(t, openError(t, url, Together), "format 99")
	})
	t.Run("NoErrorHoldsThePassword", func(t *testing.T) {
		closed := pgtest.FreeAddr(t)
		for url, want := range map[string]string{
			"postgres://orrery:hunter2@" + closed + "/game":               "PostgreSQL at " + closed + "/game: cannot connect",
			"postgres://orrery:hunter2@" + server.Addr + "/game":          "password authentication failed",
			"postgres://orrery@" + server.Addr + "/game?password=hunter2": "password authentication failed",
			"postgres://orrery:%zzhunter2@" + closed + "/game":            "cannot be read",
			"postgres://" + closed + "/hunter2@" + closed + "/game":       "cannot be read",
			"host=127.0.0.1 port=none password = hunter2":                 "cannot be read",
		} {
			err := openError(t, url, Alone)
			says(t, err, want)
			if strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%v", err)
			}
		}
	})
}

func TestFaults(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	t.Run("ACommitWhoseAnswerIsLostIsRetriedHarmlessly", func(t *testing.T) {
		proxy := server.Proxy(t, server.Database())
		s := open(t, proxy.URL, Alone)
		ok(t, s.Commit(t.Context(), save(1, "first")))
		proxy.LoseAnswer("second")
		if err := s.Commit(t.Context(), save(2, "second")); err == nil || errors.Is(err, store.ErrConflict) || serialOf(t, s) != 2 {
			t.Fatalf("got %v at save %d, want a failure of a commit that went through", err, serialOf(t, s))
		}
		ok(t, s.Commit(t.Context(), store.Change{Taken: []string{"first", "second"}}))
		ok(t, s.Commit(t.Context(), save(2, "second")))
		if count, err := s.CountPosts(t.Context(), tick.Address{}); count != 0 || err != nil {
			t.Fatalf("the retry stored %d posts again: %v", count, err)
		}
	})
	t.Run("ANewConnectionEndsTheLastOne", func(t *testing.T) {
		s := open(t, server.Database(), Alone)
		ok(t, s.writer.queue.Lock(t.Context()))
		lost := s.writer.conn
		s.writer.conn = nil
		s.writer.queue.Unlock()
		defer closeConn(lost)
		ok(t, s.Commit(t.Context(), save(1, "first")))
		if _, err := lost.Exec(t.Context(), commitChange, commitArgs(save(2, "late"))...); err == nil {
			t.Fatal("what was held up on the last connection was applied after a later commit")
		}
	})
	t.Run("AnAbandonedCommitReturns", func(t *testing.T) {
		proxy := server.Proxy(t, server.Database())
		s := open(t, proxy.URL, Alone)
		proxy.Cut()
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		says(t, s.Commit(ctx, save(1, "first")), "deadline")
		proxy.Mend()
		ok(t, s.Commit(t.Context(), save(1, "first")))
	})
	t.Run("ARestartIsRiddenOut", func(t *testing.T) {
		s := open(t, server.Database(), Alone)
		ok(t, s.Commit(t.Context(), save(1, "first")))
		server.Stop()
		says(t, s.Commit(t.Context(), save(2, "second")), "PostgreSQL at "+server.Addr)
		server.Resume()
		ok(t, s.Commit(t.Context(), save(2, "second")))
		if serial := serialOf(t, s); serial != 2 {
			t.Fatalf("read save %d", serial)
		}
	})
}
