package storetest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

var callTests = []func(subject){
	readsSeeWholeCommits, oneRivalWinsACharacter, abandonedCommitNeverLandsLater, closeAnswersEveryCommit,
	endedContextFailsEveryCall, closedStoreFailsEveryCall,
}

func readsSeeWholeCommits(s subject) {
	var returned atomic.Int64
	var group sync.WaitGroup
	const last = 40
	s.commit(save(town, 1, row(0, 0, "1"), row(0, 1, "1")))
	for range 3 {
		group.Go(func() {
			for least := int64(0); least < last; {
				least = returned.Load()
				w, rows, err := s.World(s.t.Context(), town)
				text := fmt.Sprint(w.Serial)
				if err != nil || w.Serial < least || string(rows[0].Data) != text || string(rows[1].Data) != text {
					s.t.Errorf("after save %d, read save %d with rows %v: %v", least, w.Serial, rows, err)
					return
				}
			}
		})
	}
	for serial := int64(2); serial <= last; serial++ {
		text := fmt.Sprint(serial)
		s.commit(save(town, serial, row(0, 0, text), row(0, 1, text)))
		returned.Store(serial)
	}
	group.Wait()
}

func oneRivalWinsACharacter(s subject) {
	const players, rivals = 10, 5
	errs := make([]error, players*rivals)
	name := func(i int) tick.WorldID { return tick.WorldID{Kind: "rival", Key: fmt.Sprint(i)} }
	var group sync.WaitGroup
	for i := range errs {
		claim := save(name(i), 1)
		claim.Characters = []store.Character{{Player: fmt.Sprint(i / rivals), Version: 1, Holder: name(i)}}
		group.Go(func() { errs[i] = s.Commit(s.t.Context(), claim) })
	}
	group.Wait()
	for i, err := range errs {
		if s.character(fmt.Sprint(i/rivals)).Holder == name(i) {
			s.ok(err)
			s.hasWorld(world(name(i), 1))
		} else {
			s.fails(err, store.ErrConflict)
			s.hasWorld(store.WorldRecord{Name: name(i)})
		}
	}
	s.equal(len(must(s.Worlds(s.t.Context(), "rival"))), players)
}

func abandonedCommitNeverLandsLater(s subject) {
	for i := range 30 {
		id := fmt.Sprint(i)
		ctx, cancel := context.WithCancel(s.t.Context())
		go cancel()
		if err := s.Commit(ctx, send(post(id, listeners))); err != nil {
			s.fails(err, context.Canceled)
		}
		s.commit(store.Change{Taken: []string{id}})
	}
	s.equal(s.ids(listeners, 0, 99), []string{})
}

func closeAnswersEveryCommit(s subject) {
	var started, ended sync.WaitGroup
	for i := range 8 {
		started.Add(1)
		ended.Go(func() {
			err := s.Commit(s.t.Context(), write(character(fmt.Sprint(i), 1)))
			started.Done()
			for version := int64(2); err == nil; version++ {
				err = s.Commit(s.t.Context(), write(character(fmt.Sprint(i), version)))
			}
			if !errors.Is(err, store.ErrClosed) {
				s.t.Errorf("got %v, want %v", err, store.ErrClosed)
			}
		})
	}
	started.Wait()
	s.ok(s.Close())
	ended.Wait()
}

func endedContextFailsEveryCall(s subject) {
	ctx, cancel := context.WithCancel(s.t.Context())
	cancel()
	s.everyCallFails(ctx, context.Canceled)
	s.commit(save(cave, 1))
}

func closedStoreFailsEveryCall(s subject) {
	s.populate()
	s.ok(s.Close())
	s.everyCallFails(s.t.Context(), store.ErrClosed)
	s.fails(s.Close(), store.ErrClosed)
}

func errorOf[T any](_ T, err error) error { return err }

func (s subject) everyCallFails(ctx context.Context, want error) {
	_, _, worldErr := s.World(ctx, town)
	for method, err := range map[string]error{
		"Commit":        s.Commit(ctx, store.Change{}),
		"World":         worldErr,
		"Worlds":        errorOf(s.Worlds(ctx, "town")),
		"Kinds":         errorOf(s.Kinds(ctx)),
		"Rows":          errorOf(s.Rows(ctx, town, nil)),
		"Character":     errorOf(s.Character(ctx, "ann")),
		"Held":          errorOf(s.Held(ctx, town)),
		"Holders":       errorOf(s.Holders(ctx)),
		"Linked":        errorOf(s.Linked(ctx, "a")),
		"LinkedTo":      errorOf(s.LinkedTo(ctx, "ann")),
		"HeldLinks":     errorOf(s.HeldLinks(ctx, town)),
		"Link":          s.Link(ctx, "a", "ann"),
		"Banned":        errorOf(s.Banned(ctx, "ann")),
		"Bans":          errorOf(s.Bans(ctx, 1)),
		"Ban":           s.Ban(ctx, ban("ann", 1)),
		"Unban":         s.Unban(ctx, "ann"),
		"Posts":         errorOf(s.Posts(ctx, listeners, 0, 1)),
		"Redirect":      s.Redirect(ctx, "1", post("2", listeners)),
		"CountPosts":    errorOf(s.CountPosts(ctx, listeners)),
		"Addressees":    errorOf(s.Addressees(ctx)),
		"Reserve":       errorOf(s.Reserve(ctx, 0, 0, 1)),
		"Shapes":        errorOf(s.Shapes(ctx)),
		"AddShapes":     s.AddShapes(ctx, nil),
		"DropShapes":    s.DropShapes(ctx, nil),
		"Key":           errorOf(s.Key(ctx, []byte("key"))),
		"SetKey":        s.SetKey(ctx, []byte("key")),
		"Journal":       errorOf(s.Journal(ctx, town)),
		"Journaled":     errorOf(s.Journaled(ctx)),
		"WriteJournals": s.WriteJournals(ctx, []store.JournalChange{addEntry(town, 1, "a")}),
		"SyncJournals":  s.SyncJournals(ctx),
		"KeepJournal":   errorOf(s.KeepJournal(ctx, town, []byte("a recording"))),
		"Scan":          s.Scan(ctx, store.Visitor{}),
		"Replace":       s.Replace(ctx, true, func(store.Visitor) error { return nil }),

		"Certificate":     errorOf(s.Certificate(ctx, "a")),
		"SwapCertificate": s.SwapCertificate(ctx, "a", nil, []byte("a")),
	} {
		if !errors.Is(err, want) {
			s.t.Errorf("%s: got %v, want %v", method, err, want)
		}
	}
}
