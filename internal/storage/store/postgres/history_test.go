package postgres

import (
	"errors"
	"fmt"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
)

func wantLoss(t *testing.T, try func() error) {
	t.Helper()
	err := try()
	if err != nil && !errors.Is(err, store.ErrLostWrites) {
		err = try() // The first try found its connection gone.
	}
	if !errors.Is(err, store.ErrLostWrites) {
		t.Fatalf("got %v, want lost writes", err)
	}
}

func TestANodeThatHasOnlyReadALostWriteWritesNothingMore(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	primary := pgtest.Start(t)
	url := primary.Database()
	sender, reader, bystander := open(t, url, Together), open(t, url, Together), open(t, url, Together)
	ids := map[*Store]store.NodeID{}
	for i, s := range []*Store{sender, reader, bystander} {
		id, err := s.Register(ctx, fmt.Sprint("node", i))
		ok(t, err)
		ids[s] = id
	}
	standby := primary.Standby()
	standby.Stop()

	to := tick.Address{Player: "ann"}
	ok(t, sender.Commit(ctx, store.Change{Posts: []store.Post{{ID: "gift", To: to}}}))
	if posts, err := reader.Posts(ctx, to, 0, 1); len(posts) != 1 {
		t.Fatal(posts, err)
	}
	primary.FailOver(standby)

	for _, s := range []*Store{sender, reader} {
		wantLoss(t, func() error { return s.Commit(ctx, store.Change{Taken: []string{"gift"}}) })
		wantLoss(t, func() error {
			_, err := s.Renew(ctx, ids[s], store.Status{})
			return err
		})
		wantLoss(t, func() error {
			claim := store.ClaimOp{Name: store.ClaimKey{Key: "ann"}, To: ids[s]}
			_, _, err := s.Exchange(ctx, ids[s], store.Batch{Number: 1, Ops: []store.ClaimOp{claim}})
			return err
		})
	}
	await(t, url, `SELECT count(*) = 0 FROM orrery.claims`)

	_ = bystander.Commit(ctx, store.Change{}) // This finds its connection gone.
	ok(t, bystander.Commit(ctx, store.Change{}))
	_, err := reader.Register(ctx, "again")
	ok(t, err)
	ok(t, reader.Commit(ctx, store.Change{}))
}

func TestANodeThatStartsAgainDoesNotHideTheLossFromASlowerOne(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	primary := pgtest.Start(t)
	url := primary.Database()
	sender, reader := open(t, url, Together), open(t, url, Together)
	for i, s := range []*Store{sender, reader} {
		_, err := s.Register(ctx, fmt.Sprint("node", i))
		ok(t, err)
	}
	standby := primary.Standby()
	standby.Stop()
	to := tick.Address{Player: "ann"}
	ok(t, sender.Commit(ctx, store.Change{Posts: []store.Post{{ID: "gift", To: to}}}))
	if posts, err := reader.Posts(ctx, to, 0, 1); len(posts) != 1 {
		t.Fatal(posts, err)
	}
	ok(t, sender.writer.queue.Lock(ctx))
	sender.writer.disconnect() // So none of its transactions has an unknown outcome.
	sender.writer.queue.Unlock()
	primary.FailOver(standby)

	wantLoss(t, func() error { return sender.Commit(ctx, store.Change{}) })
	sender.controls.Reset()
	_, err := sender.Register(ctx, "again")
	ok(t, err)
	ok(t, sender.Commit(ctx, store.Change{}))
	wantLoss(t, func() error { return reader.Commit(ctx, store.Change{Taken: []string{"gift"}}) })
}

func TestALoneServerFindsOutThatAnotherHadItsLockMeanwhile(t *testing.T) {
	t.Parallel()
	url := pgtest.Start(t).Database()
	first := open(t, url, Alone)
	ok(t, first.writer.queue.Lock(t.Context()))
	first.writer.disconnect()
	err := openError(t, url, Alone)
	first.writer.queue.Unlock()
	ok(t, err)
	wantLoss(t, func() error { return first.Commit(t.Context(), save(1, "first")) })
	first.AcceptLoss()
	ok(t, first.Commit(t.Context(), save(1, "first")))
}
