package sqlite

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/orrery/orrery/internal/storage/store"
)

// stall stops the writer just ahead of its next sync, until resume is called.
func stall(d *disk) (resume func()) {
	gate := make(chan struct{})
	d.before(func(call string) int32 {
		if call == "sync" {
			<-gate
		}
		return 0
	})
	return func() { close(gate) }
}

// begin runs f until it ends or waits.
func begin(f func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- f() }()
	synctest.Wait()
	return result
}

func beginCommit(ctx context.Context, s *Store, change store.Change) <-chan error {
	return begin(func() error { return s.Commit(ctx, change) })
}

// inOneBatch has changes wait for the writer together, and returns their errors.
func inOneBatch(t *testing.T, s *Store, changes ...store.Change) (errs []error) {
	ok(t, s.writer.queue.Lock(t.Context()))
	var results []<-chan error
	for _, change := range changes {
		results = append(results, beginCommit(t.Context(), s, change))
	}
	s.writer.queue.Unlock()
	for _, result := range results {
		errs = append(errs, <-result)
	}
	return errs
}

func TestWaitingCommitsShareOneSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk(t)
		s := open(t, d.dir)
		ok(t, s.Commit(t.Context(), save(town, 1)))
		syncs := 0
		d.before(func(call string) int32 {
			if call == "sync" {
				syncs++
			}
			return 0
		})
		ok(t, errors.Join(inOneBatch(t, s, save(town, 2), save(nthWorld(0), 1), save(town, 3), save(nthWorld(1), 1))...))
		if syncs != 1 {
			t.Fatalf("%d syncs", syncs)
		}
	})
}

func TestFailedChangeSparesItsBatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, t.TempDir())
		var pages int
		ok(t, s.writer.conn.pragma("max_page_count = 200", &pages))
		stale := save(nthWorld(0), 1)
		stale.Characters[0].Version = 7
		errs := inOneBatch(t, s, save(town, 1), stale, save(town, 2), bulk(1), save(town, 3))

		ok(t, errors.Join(errs[0], errs[2], errs[4]))
		mentions(t, errs[1], store.ErrConflict.Error())
		mentions(t, errs[3], "full")
		wantSave(t, s, town, 3)
		wantSave(t, s, nthWorld(0), 0)
	})
}

func TestNoConflictIsReportedWithAChangeThatFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk(t)
		s := open(t, d.dir)
		d.before(func(string) int32 { return diskFull })
		claim := store.Change{Characters: []store.Character{{Player: "ann", Version: 1}}}
		for _, err := range inOneBatch(t, s, claim, claim) {
			mentions(t, err, "disk is full")
		}
		d.before(nil)
	})
}

func TestReadsGoOnAndCloseWaitsWhileACommitSyncs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk(t)
		s := open(t, d.dir)
		ok(t, s.Commit(t.Context(), save(town, 1)))
		resume := stall(d)
		committed := beginCommit(t.Context(), s, save(town, 2))
		wantSave(t, s, town, 1)
		queued := beginCommit(t.Context(), s, save(town, 3))
		closed := begin(s.Close)
		if len(closed)+len(committed) > 0 {
			t.Error("a call returned before the sync")
		}
		resume()
		ok(t, errors.Join(<-committed, <-closed))
		mentions(t, <-queued, store.ErrClosed.Error())
		wantSave(t, open(t, d.dir), town, 2)
	})
}

func TestAbandonedCommitDoesNotLandAfterReplace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk(t)
		s := open(t, d.dir)
		resume := stall(d)
		ctx, cancel := context.WithCancel(t.Context())
		beginCommit(ctx, s, save(nthWorld(0), 1))
		abandoned := beginCommit(ctx, s, save(town, 1))
		cancel()
		mentions(t, <-abandoned, "canceled")
		replaced := begin(func() error { return s.Replace(t.Context(), true, func(store.Visitor) error { return nil }) })
		resume()
		ok(t, <-replaced)
		synctest.Wait()
		wantSave(t, s, town, 0)
	})
}

func wantSmallLog(t *testing.T, s *Store) {
	t.Helper()
	synctest.Wait()
	if size, err := fileSize(logPath(s.path)); err != nil || size >= maxLogSize {
		t.Fatalf("the log holds %d bytes: %v", size, err)
	}
}

func TestLogShrinksOnceALongReadEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, t.TempDir())
		ok(t, s.Scan(t.Context(), store.Visitor{Total: func(int64) {
			ok(t, s.Commit(t.Context(), bulk(maxLogSize>>20)))
			synctest.Wait() // until the writer has given up on this reader
		}}))
		for n := range int64(3) {
			ok(t, s.Commit(t.Context(), save(town, n+1)))
		}
		wantSmallLog(t, s)
	})
}

func TestLargeChangeLeavesNoLargeLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, t.TempDir())
		ok(t, s.Commit(t.Context(), bulk(maxLogSize>>20)))
		wantSmallLog(t, s)
	})
}
