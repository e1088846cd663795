package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
	"github.com/orrery/orrery/internal/storage/store/storetest"
)

var ann = store.ClaimKey{Key: "ann"}

// node is a member of a cluster, as the registry sees one.
type node struct {
	*Store
	t     *testing.T
	id    store.NodeID
	batch store.Batch
	mail  []store.Mail
}

func register(t *testing.T, url string) *node {
	t.Helper()
	n := &node{Store: open(t, url, Together), t: t}
	var err error
	n.id, err = n.Register(t.Context(), "http://node")
	ok(t, err)
	return n
}

func (n *node) try(orders ...store.ClaimOp) (outcomes []store.Outcome, err error) {
	n.batch = store.Batch{Number: n.batch.Number + 1, Ops: orders, Read: column(n.mail, func(m store.Mail) int64 { return m.ID })}
	outcomes, n.mail, err = n.Exchange(n.t.Context(), n.id, n.batch)
	return outcomes, err
}

func (n *node) order(orders ...store.ClaimOp) []store.Outcome {
	n.t.Helper()
	outcomes, err := n.try(orders...)
	ok(n.t, err)
	return outcomes
}

func (n *node) holderOf(name store.ClaimKey) store.NodeID {
	return n.order(store.ClaimOp{Verb: store.Seek, Name: name})[0].Node
}

func claim(name store.ClaimKey, by *node) store.ClaimOp {
	return store.ClaimOp{Verb: store.Claim, Name: name, To: by.id, Eager: true}
}

func give(name store.ClaimKey, to *node) store.ClaimOp {
	return store.ClaimOp{Verb: store.Give, Name: name, To: to.id}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(store.Mail{}, "ID")); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func fails(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func TestRegistry(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	pair := func(t *testing.T) (a, b *node) {
		url := server.Database()
		return register(t, url), register(t, url)
	}

	t.Run("AgreesWithTheOneInMemory", func(t *testing.T) {
		url := server.Database()
		storetest.AgreesWithMemoryCluster(t, func() store.Member { return open(t, url, Together) })
	})
	t.Run("NodesShareASecretThatACopyOfTheirDatabaseLacks", func(t *testing.T) {
		secretOf := func(n *node) string {
			secret, err := n.Secret(t.Context())
			ok(t, err)
			return string(secret)
		}
		a, b := pair(t)
		equal(t, secretOf(a), secretOf(b))

		var row string
		ok(t, a.readers.QueryRow(t.Context(), `SELECT secret FROM cluster`).Scan(&row))
		restored := register(t, server.Database())
		_, err := restored.readers.Exec(t.Context(), `INSERT INTO cluster VALUES (1, $1)`, row)
		ok(t, err)
		equal(t, secretOf(restored) == secretOf(a), false)
	})
	t.Run("TwoNodesThatAskForTheSameNewWorldsGetOneOfEach", func(t *testing.T) {
		a, b := pair(t)
		for round := range 20 {
			var forward, backward []store.ClaimOp
			for i := range 50 {
				forward = append(forward, claim(store.ClaimKey{Kind: "k", Key: fmt.Sprint(round, i)}, a))
				backward = append(backward, claim(store.ClaimKey{Kind: "k", Key: fmt.Sprint(round, 49-i)}, b))
			}
			var ofA, ofB []store.Outcome
			var errA, errB error
			var group sync.WaitGroup
			group.Go(func() { ofA, errA = a.try(forward...) })
			group.Go(func() { ofB, errB = b.try(backward...) })
			group.Wait()
			ok(t, errors.Join(errA, errB))
			for i, outcome := range ofA {
				equal(t, ofB[49-i], store.Outcome{Node: outcome.Node, Made: !outcome.Made})
			}
		}
	})
	t.Run("OnlyAWorldsNodeCanSaveIt", func(t *testing.T) {
		a, b := pair(t)
		fails(t, a.Commit(t.Context(), save(1, "unclaimed")), store.ErrConflict)
		a.order(claim(town, a))
		fails(t, b.Commit(t.Context(), save(1, "another's")), store.ErrConflict)
		ok(t, a.Commit(t.Context(), save(1, "first")))
		b.order(give(town, b), store.ClaimOp{Verb: store.Release, Name: town})
		equal(t, b.holderOf(town), a.id)
		a.order(give(town, b))
		fails(t, a.Commit(t.Context(), save(2, "late")), store.ErrConflict)
		ok(t, b.Commit(t.Context(), save(2, "second")))
	})
	t.Run("MailComesUntilItIsRead", func(t *testing.T) {
		a, b := pair(t)
		a.order(claim(town, b), claim(ann, a), give(ann, b), store.ClaimOp{Verb: store.Send, To: b.id, Letter: []byte("hi")})
		for range 2 {
			b.mail = nil
			b.order()
			equal(t, b.mail, []store.Mail{{From: a.id, Letter: []byte("hi")}, {From: a.id, Name: town}, {From: a.id, Name: ann}})
		}
		b.order()
		equal(t, b.mail, []store.Mail{})
	})
	t.Run("ADrainingNodeIsGivenSeatsButNoNewWorld", func(t *testing.T) {
		a, b := pair(t)
		_, err := b.Renew(t.Context(), b.id, store.Status{Draining: true})
		ok(t, err)
		equal(t, a.order(claim(town, b), claim(ann, a), give(ann, b)), []store.Outcome{{Node: a.id, Made: true}, {Node: a.id, Made: true}, {Node: b.id}})
	})
	t.Run("ABatchWhoseAnswerIsLostIsNotCarriedOutAgain", func(t *testing.T) {
		url := server.Database()
		proxy := server.Proxy(t, url)
		a, b := register(t, proxy.URL), register(t, url)
		a.order(claim(ann, a))
		proxy.LoseAnswer("farewell")
		if _, err := a.try(give(ann, b), store.ClaimOp{Verb: store.Send, To: b.id, Letter: []byte("farewell")}); err == nil {
			t.Fatal("the answer came")
		}
		b.order()
		b.order(give(ann, a))
		outcomes, mail, err := a.Exchange(t.Context(), a.id, a.batch)
		ok(t, err)
		equal(t, outcomes, []store.Outcome{{Node: b.id}, {Node: b.id}})
		equal(t, mail, []store.Mail{{From: b.id, Name: ann}})
		equal(t, b.holderOf(ann), a.id)
		equal(t, b.mail, []store.Mail{})
	})
	t.Run("ANodeThatFreezesInASaveIsEvictedAllTheSameAndNeverWrites", func(t *testing.T) {
		url := server.Database()
		proxy := server.Proxy(t, url)
		a, b := register(t, proxy.URL), register(t, url)
		unsaved := store.ClaimKey{Kind: "cave", Key: "0"}
		a.order(claim(town, a), claim(unsaved, a), claim(ann, a))
		ok(t, a.Commit(t.Context(), save(1, "first")))
		stalled, thawed := proxy.Stall("frozen"), make(chan error)
		go func() { thawed <- a.Commit(t.Context(), save(2, "frozen")) }()
		<-stalled
		for locked := false; !locked; {
			ok(t, b.readers.QueryRow(t.Context(), `SELECT NOT EXISTS (SELECT FROM worlds FOR UPDATE SKIP LOCKED)`).Scan(&locked))
		}

		ok(t, b.Evict(t.Context(), store.Node{ID: a.id}))
		orphans, err := b.Orphans(t.Context(), 9)
		ok(t, err)
		equal(t, orphans, []store.ClaimKey{town})
		equal(t, b.order(claim(town, b), claim(ann, b)), []store.Outcome{{Node: b.id, Made: true}, {Node: b.id, Made: true}})
		ok(t, b.Commit(t.Context(), save(2, "taken over")))
		equal(t, b.order(give(ann, a)), []store.Outcome{{Node: b.id}})

		proxy.Mend()
		if <-thawed == nil {
			t.Fatal("the frozen save went through")
		}
		fails(t, a.Commit(t.Context(), save(3, "zombie")), store.ErrEvicted)
		fails(t, a.Commit(t.Context(), store.Change{Erase: []string{"ann"}}), store.ErrEvicted)
		_, err = a.try(claim(unsaved, a))
		fails(t, err, store.ErrEvicted)
		_, err = a.Renew(t.Context(), a.id, store.Status{})
		fails(t, err, store.ErrEvicted)
	})
	t.Run("ANodeThatJoinsAgainDoesNotWaitForASaveOnADeadConnection", func(t *testing.T) {
		proxy := server.Proxy(t, server.Database())
		a := register(t, proxy.URL)
		a.order(claim(town, a))
		stalled, failed := proxy.Stall("frozen"), make(chan error, 1)
		go func() { failed <- a.Commit(t.Context(), save(1, "frozen")) }()
		<-stalled
		proxy.Forget()
		a.controls.Reset() // as the renewals that failed would have
		ok(t, a.Evict(t.Context(), store.Node{ID: a.id}))
		var err error
		a.id, err = a.Register(t.Context(), "http://node")
		ok(t, err)
		a.order(claim(town, a))
		ctx, cancel := context.WithTimeout(t.Context(), writeTimeout/2)
		defer cancel()
		ok(t, a.Commit(ctx, save(1, "afresh")))
		if <-failed == nil {
			t.Fatal("the frozen save went through")
		}
	})
	t.Run("AWorldThatWasNeverSavedIsAnOrphanIfPostsWaitForIt", func(t *testing.T) {
		a, b := pair(t)
		a.order(claim(town, a), claim(store.ClaimKey{Kind: "cave", Key: "0"}, a))
		ok(t, b.Commit(t.Context(), store.Change{Posts: []store.Post{{ID: "1", To: tick.Address{World: town}}}}))
		ok(t, b.Evict(t.Context(), store.Node{ID: a.id}))
		orphans, err := b.Orphans(t.Context(), 9)
		ok(t, err)
		equal(t, orphans, []store.ClaimKey{town})
	})
	t.Run("ANodeThatHasBeatenSinceIsSpared", func(t *testing.T) {
		a, b := pair(t)
		_, err := a.Renew(t.Context(), a.id, store.Status{Players: 3})
		ok(t, errors.Join(err, b.Evict(t.Context(), store.Node{ID: a.id, Beat: 0})))
		nodes, err := b.Nodes(t.Context())
		ok(t, err)
		equal(t, nodes, []store.Node{{ID: a.id, URL: "http://node", Beat: 1, Status: store.Status{Players: 3}}, {ID: b.id, URL: "http://node"}})
	})
	t.Run("APostThatIsCommittedLateIsStillNews", func(t *testing.T) {
		url := server.Database()
		proxy := server.Proxy(t, url)
		slow, b := register(t, proxy.URL), register(t, url)
		bob, cave := store.ClaimKey{Key: "bob"}, store.ClaimKey{Kind: "cave", Key: "0"}
		b.order(claim(ann, b), claim(bob, slow), claim(cave, slow))
		var mark uint64
		news := func() (to []tick.Address) {
			found, next, err := b.NewPosts(t.Context(), b.id, mark)
			ok(t, err)
			mark = next
			return column(found, func(n store.News) tick.Address { return n.To })
		}
		news()
		ok(t, slow.Commit(t.Context(), store.Change{}))
		stalled, done := proxy.Stall("tardy"), make(chan error)
		go func() {
			done <- slow.Commit(t.Context(), store.Change{Posts: []store.Post{{ID: "tardy", To: tick.Address{Player: "ann"}}}})
		}()
		<-stalled
		for numbered := false; !numbered; {
			ok(t, b.readers.QueryRow(t.Context(), `SELECT is_called FROM posts_seq_seq`).Scan(&numbered))
		}
		ok(t, b.Commit(t.Context(), store.Change{Posts: []store.Post{
			{ID: "1", To: tick.Address{World: town}}, {ID: "2", To: tick.Address{World: cave}},
			{ID: "3", To: tick.Address{Player: "bob"}}, {ID: "4", To: tick.Address{Player: "absent"}},
		}}))
		equal(t, news(), []tick.Address{{World: town}})
		proxy.Mend()
		ok(t, <-done)
		if found := fmt.Sprint(news()); found != "[town/0 ann]" && found != "[ann town/0]" {
			t.Fatal(found)
		}
	})
}

func TestBusyNodeHasAtMostEightConnections(t *testing.T) {
	n := register(t, pgtest.Start(t).Database())
	var group sync.WaitGroup
	for range 50 {
		group.Go(func() {
			_, readErr := n.Nodes(t.Context())
			if _, err := n.Date(t.Context()); errors.Join(readErr, err) != nil {
				t.Error(readErr, err)
			}
		})
	}
	group.Wait()
	if most := 1 + n.readers.Stat().MaxConns() + n.controls.Stat().MaxConns(); most != 8 { // the one is the writer's
		t.Errorf("it may have %d", most)
	}
}
