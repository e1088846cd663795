package cluster_test

import (
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

// earner is a player who always has several commands on their way, and holds the receipts against them.
type earner struct {
	player
	answered, receipts atomic.Int32
	stop               atomic.Bool
	working            sync.WaitGroup
}

func (n *node) earn(world string) *earner { return n.earnOver(client.WebSocket, world) }

func (n *node) earnOver(transport client.Transport, world string) *earner {
	f, e := n.fleet, &earner{}
	var err error
	e.player, err = n.tryJoin(world, client.Options{Transport: transport, OnState: func(state client.State, cause error) {
		if state == client.Reconnecting {
			f.diary.note("dropped: %v", cause)
		}
	}})
	f.must(err)
	client.OnMessage(e.Client, func(_ sim.Entity, r Receipt) {
		if want := e.receipts.Add(1); r.Coins != want {
			f.t.Errorf("got receipt %d, want %d", r.Coins, want)
		}
	})
	for range 3 {
		e.working.Go(func() {
			for !e.stop.Load() {
				if err := e.Command(f.t.Context(), Wish{Verb: "coin"}); err != nil {
					f.diary.note("command failed: %v", err)
					return
				}
				e.answered.Add(1)
			}
		})
	}
	return e
}

func (e *earner) awaitMore() {
	e.fleet.t.Helper()
	before := e.answered.Load()
	e.fleet.await("more commands", func() bool { return e.answered.Load() > before+6 || len(e.fleet.diary.with("command failed")) > 0 })
}

func (e *earner) settle() {
	f := e.fleet
	f.t.Helper()
	e.awaitMore()
	e.stop.Store(true)
	e.working.Wait()
	f.equal("failures", f.diary.with("command failed"), "[]")
	f.equal("receipts", e.receipts.Load(), e.answered.Load())
	f.await("a coin for each command", func() bool { return e.purse() == e.answered.Load() })
	f.equal("whether it was rolled back", e.View().RolledBack(), false)
}

// wantUnnoticed checks that neither the game nor a client saw anyone leave.
func (f *fleet) wantUnnoticed() {
	f.t.Helper()
	for _, text := range []string{"left ", "away: ", "dropped: ", "level=ERROR"} {
		f.equal("lines with "+text, f.diary.with(text), "[]")
	}
}

// passRound moves a world nine times, under two players and a spectator.
func (f *fleet) passRound(world string) {
	a, _, c := f.three()
	watcher, err := a.tryJoin(world, client.Options{Spectator: true})
	f.must(err)
	var overheard atomic.Int32
	client.OnMessage(watcher.Client, func(sim.Entity, Receipt) { overheard.Add(1) })
	ann, bob := a.earn(world), c.earn(world)
	for i := range 9 {
		f.nodes[i%3].host(world)
		f.equal("its node", a.holder(world).name, f.nodes[i%3].name)
		if i%2 == 0 {
			ann.awaitMore()
		}
	}
	ann.settle()
	bob.settle()
	f.await("the spectator to follow", func() bool {
		purse, _ := client.Get[Purse](watcher.View(), ann.View().Self())
		return purse.Coins == ann.purse() && overheard.Load() >= ann.purse()+bob.purse()
	})
	f.equal("the receipts that the spectator heard", overheard.Load(), ann.purse()+bob.purse())
	f.equal("joins", len(f.diary.with("joined "+world)), 2)
	f.wantUnnoticed()
}

func TestMoving(t *testing.T) {
	tell(t, map[string]func(*fleet){
		"AWorldMovesInMidPlayWithNoCommandLostOrDoubled": func(f *fleet) { f.passRound("town/0") },
		"SoDoesAnUnsavedWorld":                           func(f *fleet) { f.passRound("tent/0") },
		"PlainPostsFollowAWorldThatMoves": func(f *fleet) {
			a, _, _ := f.three()
			a.join("town/0")
			var sent atomic.Int32
			var stop atomic.Bool
			var posting sync.WaitGroup
			for _, n := range f.nodes {
				posting.Go(func() {
					for ; !stop.Load(); time.Sleep(3 * time.Millisecond) {
						if n.Post(f.t.Context(), worldID("town/0"), Rumour{"news"}) == nil {
							sent.Add(1)
						}
					}
				})
			}
			for i := range 9 {
				f.nodes[i%3].host("town/0")
			}
			stop.Store(true)
			posting.Wait()
			heard := func() int { return len(f.diary.with("rumour in town/0")) }
			f.await("every post", func() bool { return heard() >= int(sent.Load()) })
			f.equal("the posts that arrived", heard(), sent.Load())
		},
		"AnUnsavedWorldThatHasMovedStillLeavesNothingBehind": func(f *fleet) {
			a, b := f.add(), f.add()
			a.host("tent/0")
			ann, bob := a.join("town/0"), a.join("tent/0")
			ann.do("coin", "")
			ann.do("go", "tent/0")
			ann.awaitWorld("tent/0")
			self := ann.View().Self()
			for _, verb := range []string{"coin", "hoard", "alarm"} {
				ann.do(verb, "late")
				bob.do(verb, "late")
			}
			b.host("tent/0")
			ann.do("coin", "")
			f.equal("ann, her coins and the purses in view", fmt.Sprint(ann.View().Self(), ann.purse(), ann.company()), fmt.Sprint(self, 3, 4))
			f.await("both alarms", func() bool { return len(f.diary.with("alarm in tent/0")) == 2 })
			for p, coins := range map[player]int{ann: 1, bob: 0} {
				p.do("go", "town/0")
				p.awaitWorld("town/0")
				f.equal("the coins that they went in with", p.purse(), coins)
			}
			f.equal("saved tents", f.count(`SELECT count(*) FROM worlds WHERE kind = 'tent'`), 0)
			f.await("its letter to be gone", func() bool { return f.count(`SELECT count(*) FROM mail`) == 0 })
		},
		"AnUnsavedWorldThatIsTooLargeToMoveStaysAsItIs": func(f *fleet) {
			a := f.add()
			ann := a.join("tent/0")
			ann.do("coin", "")
			ann.do("ballast", "20480")
			f.add()
			f.says(a.admin("drain", nil, nil), "too large to move")
			ann.do("coin", "")
			f.await("both coins", func() bool { return ann.purse() == 2 })
			f.equal("its node", a.holder("tent/0").name, a.name)
			f.equal("her joins", len(f.diary.with("joined tent/0")), 1)
		},
		"UnsavedWorldsJustUnderTheLimitMoveOneAtATime": func(f *fleet) {
			var most atomic.Int64
			a := f.addWith(hindrance{sends: func(bytes int) { most.Store(max(most.Load(), int64(bytes))) }})
			campers := []player{a.join("tent/0"), a.join("tent/1"), a.join("tent/2")}
			for _, p := range campers {
				p.do("coin", "")
				p.do("ballast", "18000")
			}
			f.addWith(hindrance{})
			f.awaitAcquaintance()
			f.must(a.admin("drain", nil, nil))
			f.equal("the MiB of the largest batch", most.Load()>>20, 23)
			for _, p := range campers {
				p.do("coin", "")
				f.await("both coins", func() bool { return p.purse() == 2 })
			}
		},
		"DrainHasAtMost32WorldsOnTheirWay": func(f *fleet) {
			var exchanges atomic.Int32
			var mailbox sync.Mutex
			a := f.addWith(hindrance{sends: func(int) { exchanges.Add(1) }})
			for i := range 50 {
				a.join(fmt.Sprint("town/", i))
			}
			b := f.addWith(hindrance{sends: func(int) { mailbox.Lock(); defer mailbox.Unlock() }})
			f.awaitAcquaintance()
			to := b.row(b).ID
			passed := func() int { return f.count(`SELECT count(*) FROM claims WHERE kind = 'town' AND node = $1`, to) }

			mailbox.Lock()
			open := sync.OnceFunc(mailbox.Unlock)
			defer open()
			drained := make(chan error, 1)
			go func() { drained <- a.admin("drain", nil, nil) }()
			f.await("the first worlds to be passed on", func() bool { return passed() >= 32 })
			then := exchanges.Load()
			f.await("two more exchanges", func() bool { return exchanges.Load() >= then+2 })
			f.equal("worlds on their way", passed(), 32)
			open()
			f.must(<-drained)
			f.equal("worlds moved", passed(), 50)
		},
		"ClientsFollowOverWebTransport": func(f *fleet) {
			a, b, c := f.three()
			for _, n := range f.nodes {
				socket, err := net.ListenPacket("udp", "127.0.0.1:0")
				f.must(err)
				f.must(n.ServeWebTransport(socket, nil))
			}
			a.host("town/0")
			ann := b.earnOver(client.WebTransport, "town/0")
			for _, n := range []*node{b, a, c} {
				n.host("town/0")
				ann.awaitMore()
			}
			f.must(c.stop())
			ann.settle()
			f.equal("her transport", ann.Transport(), client.WebTransport)
			f.wantUnnoticed()
		},
		"AnyNodesConsoleListsAndMovesEveryWorld": func(f *fleet) {
			a, b := f.add(), f.add()
			a.host("town/a")
			b.host("town/b")
			a.join("town/b")
			list := func() (answer struct {
				Rows []struct {
					Name string
					Node int
				}
			}) {
				f.must(a.admin("worlds", map[string]any{"all": true}, &answer))
				return answer
			}
			f.await("both, the fuller first", func() bool { return fmt.Sprint(list().Rows) == "[{town/b 2} {town/a 1}]" })
			f.must(a.admin("move", map[string]any{"world": "town/b"}, nil))
			f.equal("its node", a.holder("town/b").name, "a")
			f.says(a.admin("move", map[string]any{"world": "town/none"}, nil), "is not running")
		},
		"ADrainEmptiesItsNodeWhichThenSendsEveryoneOn": func(f *fleet) {
			a := f.add()
			earners := []*earner{a.earn("town/0"), a.earn("booth/0"), a.earn("private/ring"), a.earn("tent/0"), a.earn("private/tent")}
			b := f.add()
			var answer struct{ Moved int }
			f.must(a.admin("drain", nil, &answer))
			f.equal("worlds moved", answer.Moved, 5)
			for _, e := range append(earners, a.earn("town/new")) {
				e.settle()
			}
			f.wantUnnoticed()
			f.await("the drained node to be empty", func() bool { return b.row(a) == nodeRow{ID: 1, URL: a.url, State: "draining"} })
			response, err := http.Get(a.url + "/readyz")
			f.must(err)
			f.must(response.Body.Close())
			f.equal("its readiness", response.StatusCode, http.StatusServiceUnavailable)
		},
		"ARollingDeployToNewComponentsDropsNobody": func(f *fleet) {
			a, b := f.add(), f.add()
			earners := []*earner{a.earn("town/0"), b.earn("town/1"), a.earn("private/booth"), b.earn("town/0"), a.earn("tent/0")}
			for _, old := range []*node{a, b} {
				f.add(withHats)
				f.must(old.stop())
			}
			for _, e := range earners {
				e.settle()
			}
			f.wantUnnoticed()
		},
		"AWorldThatTheOtherBuildCannotReadStaysAndTheDrainSaysWhy": func(f *fleet) {
			old, later := f.add(), f.add(withHats)
			later.host("town/hatted")
			later.host("town/plain")
			hatted, plain := old.earn("town/hatted"), old.earn("town/plain")
			hatted.do("hat", "")
			later.host("tent/hatted")
			camper := old.earn("tent/hatted")
			camper.do("hat", "")
			err := later.admin("drain", nil, nil)
			f.says(err, "town/hatted: node 1 would not take it")
			f.says(err, "tent/hatted: node 1 would not take it")
			f.says(err, `"hat"`)
			camper.settle()
			f.equal("their nodes", old.holder("town/hatted").name+old.holder("town/plain").name, "ba")
			hatted.settle()
			plain.settle()
			f.wantUnnoticed()
		},
		"AnOlderBuildPassesOnWhatItCannotRead": func(f *fleet) {
			old := f.add()
			host := old.earn("town/old")
			camper := old.earn("tent/0")
			later := f.add(withHats)
			later.host("town/new")
			ann := old.join("town/new")
			ann.do("hat", "")
			f.await("the builds to be told apart", func() bool { return old.row(later).Players == 1 && later.row(old).Players == 2 })

			for _, world := range []string{"tent/0", "town/old"} {
				ann.do("go", world)
				ann.awaitWorld(world)
				f.equal("the node of the world that she went to", old.holder(world).name, later.name)
			}
			host.settle()
			camper.settle()

			ann.Close()
			f.await("her seat to be free", func() bool { return f.count(`SELECT count(*) FROM claims WHERE key = $1`, []byte(ann.Player())) == 0 })
			back, err := old.tryJoin("town/new", client.Options{Token: ann.Token()})
			f.must(err)
			f.equal("where a login at the old node leads", back.where(), "town/new")
			f.equal("errors", f.diary.with("level=ERROR"), "[]")
		},
		"AnOlderBuildPassesOnASavedWorldThatItCannotOpen": func(f *fleet) {
			old, later := f.add(), f.add(withHats)
			later.host("town/hatted")
			ann := later.join("town/hatted")
			ann.do("hatstand", "")
			ann.do("close", "for good") // after a finish she would be routed back, and open it again
			ann.Close()
			for range 9 {
				later.host("town/busy")
				later.join("town/busy")
			}
			f.await("the world to be closed, and the old node less loaded", func() bool {
				return f.count(`SELECT count(*) FROM claims WHERE key = 'hatted'`) == 0 && old.row(later).Players == 9
			})
			f.equal("its node", old.holder(old.join("town/hatted").where()).name, later.name)
		},
		"TheLastNodeSavesAndStopsAndTheNextCarriesOn": func(f *fleet) {
			a, b := f.add(), f.add()
			ann := a.join("booth/0")
			ann.do("coin", "")
			f.must(a.stop())
			f.says(b.admin("drain", nil, nil), "there is no other node")
			f.must(b.stop())
			f.awaitLine("this is the last node")
			f.equal("worlds left for whoever leads", f.count(`SELECT count(*) FROM claims WHERE kind = 'booth' AND node IS NULL`), 1)
			c := f.add()
			f.await("the match to be opened again", func() bool { return c.row(c).Players == 1 })
			back, err := c.tryJoin("booth/0", client.Options{Token: ann.Token()})
			f.must(err)
			f.equal("the purse and the joins", fmt.Sprint(back.purse(), len(f.diary.with("joined booth/0"))), "1 1")
		},
	})
}
