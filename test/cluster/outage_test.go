package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/cluster/bus/natstest"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
	"github.com/orrery/orrery/sim"
)

const (
	frozenLine = "its worlds are frozen"
	thawedLine = "has its lease again"
	lapsedLine = "has lost its lease;"
)

// newOutageFleet has a PostgreSQL to itself, which the test may break.
func newOutageFleet(t *testing.T) (*fleet, *pgtest.Server) {
	t.Parallel()
	server := pgtest.Start(t)
	f := &fleet{t: t, postgres: server.Database(), nats: natstest.Start(t).URL}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(strings.Join(f.diary.with(""), "\n"))
		}
	})
	return f, server
}

// addBehind starts a node that reaches the database through a proxy.
func (f *fleet) addBehind(proxy *pgtest.Proxy, changes ...func(*sim.Game)) *node {
	direct := f.postgres
	f.postgres = proxy.URL
	defer func() { f.postgres = direct }()
	return f.add(changes...)
}

// joinWatched notes what the client is told, and each time that it loses its connection.
func (n *node) joinWatched(world string) player {
	n.fleet.t.Helper()
	note := n.fleet.diary.note
	p, err := n.tryJoin(world, client.Options{
		OnAnnouncement: func(text string) { note("announced: %s", text) },
		OnState: func(_ client.State, cause error) {
			if cause != nil {
				note("disconnected: %v", cause)
			}
		},
	})
	n.fleet.must(err)
	return p
}

func (f *fleet) awaitLines(text string, count int) {
	f.t.Helper()
	f.await(text, func() bool { return len(f.diary.with(text)) >= count })
}

func (p player) awaitPurse(coins int32) {
	p.fleet.t.Helper()
	p.fleet.await(fmt.Sprint("a purse of ", coins), func() bool { return p.purse() == coins })
}

// awaitStored waits until the town's coins so far are committed. A player's letter is saved with them.
func (p player) awaitStored() {
	p.do("write", "booth/0")
	p.fleet.awaitLine("letter in booth/0")
}

func (f *fleet) wantNoLines(texts ...string) {
	f.t.Helper()
	for _, text := range texts {
		f.equal(text, f.diary.with(text), []string{})
	}
}

func TestWorldsGoOnFromMemoryAfterASwitchover(t *testing.T) {
	f, first := newOutageFleet(t)
	second := first.Standby()
	proxy := first.Proxy(t, f.postgres)
	proxy.URL = strings.Replace(proxy.URL, "@", "@"+second.Addr+",", 1)
	f.postgres = proxy.URL
	a, b := f.add(), f.add()
	a.host("town/0")
	b.host("tent/0")
	ann, bob := a.joinWatched("town/0"), b.joinWatched("tent/0")
	ann.do("coin", "")
	bob.do("coin", "")

	proxy.Cut()
	f.awaitLines("announced: The game is paused", 2)
	waiting := make(chan error, 2)
	go func() { waiting <- ann.Command(t.Context(), Wish{Verb: "coin"}) }()
	go func() {
		_, err := b.tryJoin("tent/0", client.Options{})
		waiting <- err
	}()
	first.SwitchOver(second)

	f.awaitLines("announced: The game is running again", 2)
	f.must(errors.Join(<-waiting, <-waiting))
	bob.do("coin", "")
	ann.awaitPurse(2)
	bob.awaitPurse(2)
	ann.awaitStored()
	f.wantNoLines(lapsedLine, "disconnected", "taken over")
}

func TestGraceStandsStillInAnOutage(t *testing.T) {
	f, server := newOutageFleet(t)
	const limit = 5 * time.Second
	proxy := server.Proxy(t, f.postgres)
	a := f.addBehind(proxy, func(game *sim.Game) {
		for i := range game.Worlds {
			game.Worlds[i].Grace = limit
		}
	})
	var socket atomic.Pointer[net.Conn]
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		socket.Store(&conn)
		return conn, err
	}
	ann, err := a.tryJoin("tent/0", client.Options{
		Patience: -1, HTTPClient: &http.Client{Transport: &http.Transport{DialContext: dial}},
	})
	f.must(err)
	ann.do("coin", "")

	proxy.Cut()
	f.awaitLine(frozenLine)
	f.must((*socket.Load()).Close())
	time.Sleep(limit + time.Second) // The outage has to outlast the grace period.
	proxy.Forget()
	f.awaitLines("away: guest:", 4) // A player whose time was up would leave within two ticks.
	f.awaitLine("left tent/0")
	f.wantNoLines(lapsedLine)
}

func TestFrozenNodeHearsThatItIsEvictedAndLetsItsClientsGo(t *testing.T) {
	f, server := newOutageFleet(t)
	proxy := server.Proxy(t, f.postgres)
	b := f.add()
	a := f.addBehind(proxy)
	a.host("town/0")
	ann := a.joinWatched("town/0")
	ann.do("coin", "")
	ann.awaitStored()

	proxy.Cut()
	defer proxy.Mend()
	f.awaitLine(lapsedLine)
	f.await("the player to be on the other node", func() bool { return b.row(b).Players == 1 })
	f.retry("a command", func() error { return ann.Command(t.Context(), Wish{Verb: "coin"}) })
	ann.awaitPurse(2)
	f.wantNoLines(thawedLine)
}

// loseAGift has a standby take over that lacks a gift, which its receiver has already been shown.
func (f *fleet) loseAGift(primary *pgtest.Server, ann, bob player, line string) {
	bob.do("coin", "")
	bob.awaitStored()
	standby := primary.Standby()
	standby.Stop()
	ann.do("give", string(bob.Player()))
	bob.awaitPurse(11)
	primary.FailOver(standby)
	f.t.Cleanup(f.stopNodes) // They need the standby until they have stopped.

	f.awaitLine(line)
	bob.awaitPurse(1)
	f.retry("a gift", func() error { return ann.Command(f.t.Context(), Wish{Verb: "give", Text: string(bob.Player())}) })
	bob.awaitPurse(11)
}

func (f *fleet) stopNodes() {
	for _, n := range f.nodes {
		f.must(n.stop())
	}
}

func TestClusterReloadsFromAStandbyThatLacksACommit(t *testing.T) {
	f, primary := newOutageFleet(t)
	a, b := f.add(), f.add()
	a.host("town/0")
	b.host("town/1")
	f.loseAGift(primary, a.join("town/0"), b.join("town/1"), lapsedLine)
}

func (f *fleet) addLone() *node {
	n := &node{fleet: f, name: "a"}
	options := f.options("")
	options.Cluster = orrery.Cluster{}
	var err error
	n.Server, err = orrery.NewServer(n.game(), options)
	f.must(err)
	web := httptest.NewServer(n.Server)
	n.url = web.URL
	n.stop = sync.OnceValue(func() error {
		defer web.Close()
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		return n.Shutdown(ctx)
	})
	f.t.Cleanup(func() { f.must(n.stop()) })
	f.nodes = append(f.nodes, n)
	return n
}

func TestLoneServerReloadsFromAStandbyThatLacksACommit(t *testing.T) {
	f, primary := newOutageFleet(t)
	a := f.addLone()
	f.loseAGift(primary, a.join("town/0"), a.join("town/1"), "all worlds are loaded again")
}

func TestLoneServerPlaysOnThroughACrashOfItsDatabase(t *testing.T) {
	f, server := newOutageFleet(t)
	a := f.addLone()
	ann := a.joinWatched("town/0")
	server.Crash()
	answer := make(chan error, 1)
	go func() { answer <- ann.Command(t.Context(), Wish{Verb: "coin"}) }()
	ann.awaitPurse(1)
	f.awaitLine("a save failed")
	if len(answer) > 0 {
		t.Error("a command was answered that a crash would lose")
	}
	server.Resume()
	f.must(<-answer)
	ann.awaitStored()
	ann.awaitPurse(1)
	f.wantNoLines("loaded again", "disconnected")
}
