package cluster_test

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/cluster/bus/natstest"
	"github.com/orrery/orrery/internal/cluster/coordinator"
	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/tick"
	engine "github.com/orrery/orrery/internal/server/node"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
)

var town = tick.WorldID{Kind: "town", Key: "0"}

// ailing is a way to the database on which exchanges can hang, and saves find that the lease has gone.
type ailing struct {
	store.Member
	hung, expelled atomic.Bool
	claimed        chan struct{} // is told of an exchange that hangs with orders
}

func (a *ailing) Exchange(ctx context.Context, id store.NodeID, b store.Batch) ([]store.Outcome, []store.Mail, error) {
	if len(b.Ops) > 0 && a.hung.Load() {
		a.claimed <- struct{}{}
		<-ctx.Done()
		return nil, nil, ctx.Err()
	}
	return a.Member.Exchange(ctx, id, b)
}

func (a *ailing) Renew(ctx context.Context, id store.NodeID, status store.Status) ([]store.Node, error) {
	if a.expelled.Load() && status.Draining {
		return nil, store.ErrEvicted
	}
	return a.Member.Renew(ctx, id, status)
}

func (a *ailing) Commit(ctx context.Context, c store.Change) error {
	if a.expelled.Load() {
		return errors.New("the database is away")
	}
	return a.Member.Commit(ctx, c)
}

func (f *fleet) addAiling(db *memory.Cluster, url string) (*engine.Node, *ailing) {
	a := &ailing{Member: db.Connect(), claimed: make(chan struct{}, 100)}
	rules, err := game.Compile((&node{fleet: f, name: "a"}).game())
	f.must(err)
	n, err := engine.New(engine.Config{
		Game: rules, Store: a, Log: slog.New(slog.DiscardHandler), Cluster: coordinator.New(coordinator.Config{Registry: a, NATS: f.nats, Advertise: url}),
	})
	f.must(err)
	return n, a
}

func TestShutdownEndsWithItsContextWhileAWorldWaitsForItsClaim(t *testing.T) {
	t.Parallel()
	f := &fleet{t: t, nats: natstest.Start(t).URL}
	n, db := f.addAiling(memory.NewCluster(), "http://a.invalid")
	db.hung.Store(true)
	f.must(n.Router.Post(t.Context(), tick.Address{World: town}, Rumour{"hi"}))
	<-db.claimed
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	done := make(chan error, 1)
	go func() { done <- n.Shutdown(ctx) }()
	select {
	case err := <-done:
		f.must(err) // the world never ran, so nothing was lost
	case <-time.After(patience / 3):
		t.Fatal("Shutdown has not returned")
	}
}

func TestShutdownNamesAWorldThatIsLostWithTheLeaseAsItDrains(t *testing.T) {
	t.Parallel()
	f, cluster := &fleet{t: t, nats: natstest.Start(t).URL}, memory.NewCluster()
	other, _ := f.addAiling(cluster, "http://b.invalid")
	defer func() { _ = other.Shutdown(t.Context()) }()
	n, db := f.addAiling(cluster, "http://a.invalid")
	_, err := n.Router.Ask(t.Context(), town, &Question{})
	f.must(err)
	db.expelled.Store(true)
	f.says(n.Shutdown(t.Context()), "could not be saved, and will start from an earlier save: town/0")
}
