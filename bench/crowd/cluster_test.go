//go:build unix

package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	faults    = flag.Int("faults", 0, "how many more faults, of every sort and at random, each cluster test suffers")
	nodeKills = flag.Int("node-kills", 1, "how many nodes the cluster's kill test kills, at least")
)

type fault struct {
	name   string
	suffer func(*bazaar)
}

// What the database is sent: the start of a save's header, and a part of each sort of letter.
const aSave, aMove, aTravel = "\x01H", `"moves":true`, `"origin":`

var (
	nodeFaults = []fault{
		{"a node is killed", func(b *bazaar) {
			p, _ := b.busiest()
			p.stop(syscall.SIGKILL)
			b.awaitTakeOver(p)
			b.revive(p)
		}},
		{"a node freezes in the middle of a save", func(b *bazaar) {
			p, _ := b.busiest()
			b.awaitTrap(p.proxy.Stall(aSave))
			b.must(p.Process.Signal(syscall.SIGSTOP))
			b.awaitTakeOver(p)
			p.proxy.Mend()
			b.must(p.Process.Signal(syscall.SIGCONT))
		}},
		{"a node is cut off from PostgreSQL", func(b *bazaar) {
			p, _ := b.busiest()
			p.proxy.Cut()
			b.awaitTakeOver(p)
			p.proxy.Mend()
		}},
		{"PostgreSQL restarts", func(b *bazaar) {
			b.postgres.Stop()
			b.postgres.Resume()
		}},
	}

	crossingFaults = []fault{
		{"the sender of a world dies before it has let go", func(b *bazaar) { b.killSender(aMove, false) }},
		{"the sender of a world dies once it has let go", func(b *bazaar) { b.killSender(aMove, true) }},
		{"the receiver of a world dies", func(b *bazaar) { b.killReceiver(aMove) }},
		{"the sender of a traveller dies before it has let go", func(b *bazaar) { b.killSender(aTravel, false) }},
		{"the sender of a traveller dies once it has let go", func(b *bazaar) { b.killSender(aTravel, true) }},
		{"the receiver of a traveller dies", func(b *bazaar) { b.killReceiver(aTravel) }},
	}

	// No player is any the worse for these.
	harmlessFaults = []fault{
		{"the answers to a save, a move and a travel are lost", func(b *bazaar) {
			for _, text := range []string{aSave, aMove, aTravel} {
				p := b.spread()
				b.provoke(p, b.other(p), text, p.proxy.LoseAnswer(text))
			}
		}},
		{"PostgreSQL is away for longer than a lease", func(b *bazaar) {
			b.postgres.Stop()
			for _, p := range b.nodes {
				b.await("every node to freeze", p.isFrozen)
			}
			b.postgres.Resume()
		}},
		{"NATS is stopped", func(b *bazaar) {
			b.nats.Stop()
			b.awaitPlay()
			b.drain()
			b.nats.Resume()
		}},
		{"a node is drained", (*bazaar).drain},
		{"every node is replaced", func(b *bazaar) {
			for _, p := range slices.Clone(b.nodes) {
				b.restart(p)
			}
		}},
	}
)

func TestClusterOutlivesItsNodesAndItsDatabase(t *testing.T) {
	endure(t, nodeFaults, nodeFaults, crossingFaults, harmlessFaults)
}

func TestKilledNodesLoseNoAnsweredCommand(t *testing.T) {
	b, random := newBazaar(t), rand.New(rand.NewPCG(*seed, 1))
	for kill := 0; kill < *nodeKills || countRecoveries(b.log.String()) == 0; kill++ {
		if kill > *nodeKills+20 {
			t.Fatal("no journal had a command that the saves lacked")
		}
		p, _ := b.busiest()
		time.Sleep(time.Duration(random.IntN(1000)) * time.Millisecond) // This falls anywhere between two saves.
		p.stop(syscall.SIGKILL)
		b.revive(p)
		b.check()
	}
	t.Logf("%d recoveries of commands", countRecoveries(b.log.String()))
	b.close()
}

func TestClusterOutlivesADeathInMidCrossing(t *testing.T) {
	endure(t, crossingFaults, nodeFaults, crossingFaults, harmlessFaults)
}

func TestClusterLosesNothingAtAllUnlessANodeDies(t *testing.T) {
	if total := endure(t, harmlessFaults, harmlessFaults); total.rollbacks > 0 || total.lost > 0 {
		t.Errorf("%d rollbacks were told of, and %d answers lost", total.rollbacks, total.lost)
	}
}

func TestFleetCanQueryAtOnceAfterPostgreSQLRestarts(t *testing.T) {
	f := newFleet(t, nil)
	for range 3 {
		f.count(`SELECT 1`) // leaves a connection in the pool
		f.postgres.Stop()
		f.postgres.Resume()
	}
	f.count(`SELECT 1`)
}

func endure(t *testing.T, each []fault, atRandom ...[]fault) tally {
	b, random, more := newBazaar(t), rand.New(rand.NewPCG(*seed, 0)), slices.Concat(atRandom...)
	each = slices.Clone(each)
	for range *faults {
		each = append(each, more[random.IntN(len(more))])
	}
	for _, f := range each {
		t.Log(f.name)
		_, _ = fmt.Fprintln(&b.log, "---", f.name)
		f.suffer(b)
		b.check()
	}
	return b.close()
}

// awaitTakeOver waits until all play on without a node.
func (b *bazaar) awaitTakeOver(p *process) {
	b.await("the node to be expelled", func() bool { return b.count(`SELECT count(*) FROM nodes WHERE url = $1`, p.url()) == 0 })
	b.awaitPlay()
}

func (p *process) isFrozen() bool {
	response, err := http.Get(p.url() + "/readyz")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	reason, err := io.ReadAll(response.Body)
	return err == nil && strings.Contains(string(reason), "frozen")
}

func sprung(trap <-chan struct{}) bool {
	select {
	case <-trap:
		return true
	default:
		return false
	}
}

func (b *bazaar) awaitTrap(trap <-chan struct{}) {
	b.await("the moment", func() bool { return sprung(trap) })
}

// spread sees that each node has a market, so that shoppers travel between them all, and returns the busiest.
func (b *bazaar) spread() (busiest *process) {
	b.retry("each node to have a market", func() error {
		var world string
		busiest, world = b.busiest()
		idle := b.count(`SELECT coalesce(min(id), 0) FROM nodes WHERE NOT EXISTS (SELECT FROM claims WHERE node = id AND kind <> '')`)
		if idle == 0 {
			return nil
		}
		_, err := busiest.admin(b.t.Context(), "move", moveOrder(world, idle))
		return errors.Join(fmt.Errorf("node %d has none", idle), err)
	})
	return busiest
}

// order starts a move to the node with that ID, and does not wait for it. A fault may well make
// the move fail, so its error is only logged.
func (b *bazaar) order(from *process, to int) {
	var world string
	b.must(b.db.QueryRow(b.t.Context(), `SELECT min(encode(kind || '/' || key, 'escape')) FROM claims WHERE node = $1 AND kind <> ''`, b.idOf(from)).Scan(&world))
	order := moveOrder(world, to)
	b.visits.Go(func() {
		for opening := true; opening && !b.closing.Load(); { // it may only just have come
			_, err := from.admin(b.t.Context(), "move", order)
			opening = err != nil && strings.Contains(err.Error(), "is not running")
			if err != nil && !opening {
				b.t.Logf("move %s: %v", order, err)
			}
		}
	})
}

// provoke waits for a trap. Saves and travels come by themselves.
func (b *bazaar) provoke(from, to *process, text string, trap <-chan struct{}) {
	if text == aMove {
		b.order(from, b.idOf(to))
	}
	b.awaitTrap(trap)
}

func (b *bazaar) killSender(text string, committed bool) {
	p := b.spread()
	lay := p.proxy.Stall
	if committed {
		lay = p.proxy.LoseAnswer
	}
	b.provoke(p, b.other(p), text, lay(text))
	p.stop(syscall.SIGKILL)
	b.revive(p)
}

// killReceiver has a node die with a letter that it has not read.
func (b *bazaar) killReceiver(text string) {
	from := b.spread()
	to := b.other(from)
	id := b.idOf(to)
	to.proxy.Cut()
	if text == aMove {
		b.order(from, id)
	}
	b.await("a letter", func() bool { // a node that is cut off for long is expelled, which is a fault that is as good
		expelled := b.count(`SELECT count(*) FROM nodes WHERE id = $1`, id) == 0
		return expelled || b.count(`SELECT count(*) FROM mail WHERE node = $1 AND position($2 IN letter) > 0`, id, []byte(text)) > 0
	})
	to.stop(syscall.SIGKILL)
	b.revive(to)
}

func (b *bazaar) drain() {
	p, _ := b.busiest()
	if said, err := b.command("drain", "--url", p.url()).CombinedOutput(); err != nil || !strings.Contains(string(said), "is empty. Worlds moved: ") {
		b.t.Fatalf("drain: %v\n%s", err, said)
	}
	b.awaitPlay()
	b.await("the drained node to hold nothing", func() bool { return b.count(`SELECT count(*) FROM claims WHERE node = $1`, b.idOf(p)) == 0 })
	b.restart(p)
}

func (b *bazaar) restart(p *process) {
	if status := p.stop(syscall.SIGTERM); status != 0 {
		b.t.Fatalf("%s ended with status %d", p.addr, status)
	}
	b.revive(p)
	b.awaitWhole()
}
